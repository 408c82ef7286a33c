// A store's dependence on saved files: how it begins, and how it ends before they are removed.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "blockstore/datasets/dataset_plan.h"
#include "blockstore/saved/save_directory.h"
#include "blockstore/saved/saved_file.h"
#include "colstash/control.h"

namespace colstash::detail {

/// The partitions of a dataset that reads these files, in a directory whose path is resolved. One
/// whose `file` is empty is left to be computed.
DatasetPlan plan_of_saved(const std::shared_ptr<FileSystem>& files, const std::string& directory,
                          const std::vector<SavedBlock>& blocks,
                          const std::shared_ptr<const ReadLease>& lease);

struct FreeName {
  std::string name;
  bool replace = false;  ///< Whether a dataset has it now.
};

/// `wanted`, with "#2" and so on added if it is that of a dataset which may not be replaced.
FreeName free_name(StoreCore& core, const std::string& wanted,
                   const std::function<bool(const DatasetPointer&)>& may_replace);

/// Copies to memory, or to spill files, every block of a live dataset that depends on a saved file
/// that is `doomed`; memory_only ones become memory_and_disk. A block whose file is
/// already damaged is dropped, with a warning. If it throws, no block is lost, and the files must
/// stay. `doomed` runs under no lock. Does nothing if the store is closed.
void take_over_paths(const std::shared_ptr<StoreCore>& core,
                     const std::function<bool(const SavedFile&)>& doomed, const Control& control);

/// Takes over and removes the files that the directory's manifest does not list, unless leases keep
/// them. The save is whole with or without them, so a failure is only a warning; a cancellation
/// still throws.
void tidy(const std::shared_ptr<StoreCore>& core, const SaveDirectory& directory,
          const Control& control);

}  // namespace colstash::detail
