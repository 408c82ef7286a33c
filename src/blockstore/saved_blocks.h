// What checkpoints need of a store: blocks that wait to be saved, and blocks that files back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "blockstore/block_file.h"
#include "colstash/dataset.h"

namespace colstash::detail {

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

struct SavedPartition {
  std::size_t partition = 0;
  std::uint64_t rows = 0;
  std::shared_ptr<const BlockFile> file{};
};

struct DatasetPlan {
  std::string name{};
  std::size_t partitions = 0;
  /// Its schema must hold the records of every saved partition.
  DatasetOptions options{};
  /// Opened on each read, and promoted to memory if worth it. A damaged one is computed again if
  /// there is a function; otherwise each read of it throws what its file throws.
  std::vector<SavedPartition> saved{};
  ComputeFunction compute{};
  BlockHook on_computed{};
};

/// Publishes a dataset, reading no file and computing nothing.
Dataset publish_dataset(const std::shared_ptr<StoreCore>& core, DatasetPlan plan);
/// Computes the partitions that are not saved, on several threads, and only then publishes the
/// dataset. So no other caller ever runs the function or the hook, and it keeps neither.
Dataset compute_dataset(const std::shared_ptr<StoreCore>& core, DatasetPlan plan,
                        const Control& control);
/// As Store::dataset_writer(), and calls `on_written` for each partition as it is finished.
DatasetWriter dataset_writer(const std::shared_ptr<StoreCore>& core, std::string name,
                             Schema schema, PersistOptions options, BlockHook on_written);

/// Copies to memory, or to spill files, every block of a live dataset that depends on a saved file
/// for which `doomed` is true; memory_only ones become memory_and_disk. A block whose file is
/// already damaged is dropped, with a warning. If it throws, no block is lost, and the files must
/// stay. `doomed` runs under no lock. Does nothing if the store is closed.
void take_over_files(const std::shared_ptr<StoreCore>& core,
                     const std::function<bool(const BlockFile&)>& doomed, const Control& control);

}  // namespace colstash::detail
