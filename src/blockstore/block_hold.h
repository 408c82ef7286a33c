// A block that is waiting to be saved.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "blockstore/block_file.h"
#include "colstash/block.h"

namespace colstash::detail {

class StoreCore;
struct BlockEntry;

/// While any copy of this exists its block may be spilled, whatever its level, but is never
/// dropped, even by unpersist. It pins no memory. Any thread may use it.
class BlockHold {
 public:
  /// The block must be pinned.
  BlockHold(std::shared_ptr<StoreCore> core, std::shared_ptr<BlockEntry> entry);

  std::size_t partition() const;
  /// Pins the block, without counting as a read.
  Block block() const;
  /// Says that `file` holds the same block. From now on it is read from there once it has left
  /// memory, and any spill file is removed.
  void back_with(std::shared_ptr<const BlockFile> file) const;
  /// Raises a memory_only block to memory_and_disk for good, as when it could not be saved.
  void keep() const;

 private:
  struct Shared;
  std::shared_ptr<const Shared> shared_;
};

/// Called under no lock, on the thread that wrote the block, before anything could drop it. What
/// it throws fails the computation or the persist.
using BlockHook = std::function<void(BlockHold hold)>;

}  // namespace colstash::detail
