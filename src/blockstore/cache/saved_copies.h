// Blocks that are waiting to be saved, and those whose copy on disk is a saved file.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "blockstore/cache/block_cache.h"

namespace colstash::detail {

/// Every method may be called from any thread, and takes the index's lock.
class SavedCopies {
 public:
  explicit SavedCopies(Index& index) : index_(index) {}

  // See SaveHold.
  void hold(BlockEntry& entry);
  void end_hold(const EntryPointer& entry);
  void back_with(BlockEntry& entry, std::shared_ptr<const BlockFile> file);
  void keep(BlockEntry& entry);
  /// Says that a spill file holds a block which is in memory, so that evicting it costs nothing.
  void add_copy(BlockEntry& entry, std::shared_ptr<const BlockFile> file);

  std::vector<std::pair<EntryPointer, std::shared_ptr<const BlockFile>>> list() const;
  /// Ends a block's dependence on `saved`, with `copy` if it is not in memory. Returns false if it
  /// needs a copy and `copy` has none.
  bool replace(BlockEntry& entry, const BlockFile& saved, NewBlock& copy);
  /// Drops a block that is only in `file`.
  void give_up(const EntryPointer& entry, const BlockFile& file);

 private:
  Index& index_;
};

}  // namespace colstash::detail
