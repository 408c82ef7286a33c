// The block files that a directory has already, and that a save need not write again.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "blockstore/core/store_core.h"
#include "colstash/saved.h"

namespace colstash::detail {

/// For a directory that the caller has locked. Any thread may use it.
class EarlierSave {
 public:
  /// It has no files if the manifest is missing, damaged or a stage's.
  EarlierSave(StoreCore& core, std::string directory);

  /// The file that the manifest lists for the partition, if it holds `block`, which is pinned. One
  /// that is damaged does not count, unless the store has no other copy to mend it from.
  std::optional<SavedBlock> find(const Block& block, std::size_t partition,
                                 const CallWatch& watch) const;

 private:
  bool is_only_copy(const SavedBlock& saved, const Block& block) const;
  bool is_intact(const SavedBlock& saved, const CallWatch& watch) const;

  StoreCore& core_;
  std::string directory_;
  std::vector<SavedBlock> blocks_;
};

}  // namespace colstash::detail
