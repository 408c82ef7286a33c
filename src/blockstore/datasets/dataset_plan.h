// Making a dataset from saved files, from a function, or from both.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "blockstore/disk/block_file.h"
#include "blockstore/index/block_entry.h"
#include "colstash/dataset.h"

namespace colstash::detail {

struct DatasetPlan {
  std::string name{};
  std::size_t partitions = 0;
  /// With no function, its schema must hold the records of every saved partition. With one, the
  /// types of those are read from their files, and count as if they had just been computed.
  DatasetOptions options{};
  /// Opened on each read, and promoted to memory if worth it. A damaged one is computed again if
  /// there is a function; otherwise each read of it throws what its file throws.
  std::vector<PartitionFile> saved{};
  ComputeFunction compute{};
  BlockHook on_computed{};
  /// Asked for each partition when it is first read, and before that is computed.
  Lender lender{};
  bool schema_is_final = false;  ///< See DatasetTypes::is_final.
  /// With a lender: see DatasetState::first_appended.
  std::size_t first_appended = kNoAppends;
};

/// Publishes a dataset, computing nothing.
Dataset publish_dataset(const std::shared_ptr<StoreCore>& core, DatasetPlan plan);
/// Computes the partitions that are not saved, on several threads, and only then publishes the
/// dataset. So no other caller ever runs the function or the hook, and it keeps neither.
Dataset compute_dataset(const std::shared_ptr<StoreCore>& core, DatasetPlan plan,
                        const Control& control);

}  // namespace colstash::detail
