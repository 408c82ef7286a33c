// Adding, pinning and removing blocks.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "blockstore/index/index.h"

namespace colstash::detail {

/// Why a block is pinned.
enum class Access {
  read,
  narrow,      ///< A read of some columns or rows, which brings back no more than those.
  read_again,  ///< By one whose miss has been counted.
  metadata,    ///< A read that gives no reason to bring the block to memory.
  copy,        ///< By the store itself: it counts as nothing.
};

/// A block that has just been pinned. Whoever gets this must make a Pin of it.
struct Pinned {
  EntryPointer entry{};  ///< Null if the block is not there.
  std::shared_ptr<const BlockData> data{};
  std::shared_ptr<const BlockFile> file{};  ///< Set instead of `data` if it is on disk.
  std::shared_ptr<KeptParts> parts{};       ///< What it has in memory then, if anything.
  std::uint32_t index_bytes = 0;
  /// The caller may bring it to memory, and must then call end_promotion().
  std::optional<Bid> promotion{};
  /// When a narrow read began, unless it counts as a read of the whole block; else 0.
  std::uint64_t narrow_since = 0;
  /// For such a read of a block on disk, as it was then.
  ColumnReads column_reads{};
  /// Whether only the end of the read can show if it was served from memory.
  bool counted_later = false;
};

/// What a narrow read did.
struct NarrowRead {
  std::uint64_t used_in_memory = 0;     ///< Bytes that are there now.
  std::uint32_t columns_from_file = 0;  ///< A bit for each slot of ColumnReads.
  std::uint64_t refused = 0;            ///< The last previous use of a column that found no room.
};

/// A finished block, for the cache to take.
struct NewBlock {
  std::shared_ptr<const BlockData> data{};
  std::shared_ptr<const BlockFile> file{};  ///< Set instead of `data` if it is on disk.
  IndexCharge charge{};
  std::uint64_t rows = 0;
  std::optional<Schema> schema{};  ///< Unset if it says nothing of the dataset's.
  std::vector<bool> blank{};       ///< If it is computed, its blank_columns().
  Level level = Level::memory_and_disk;
  bool computed = false;
};

/// What a write needs to know before it starts.
struct BlockHistory {
  bool present = false;
  bool dataset_exists = false;
  std::uint64_t last_use = 0;
};

/// Every method may be called from any thread, and takes the index's lock.
class BlockCache {
 public:
  explicit BlockCache(Index& index) : index_(index) {}

  bool contains(const BlockAddress& address) const;
  /// Whether it is there, or has been.
  bool has_seen(const BlockAddress& address) const;
  /// Throws ErrorCode::already_exists if the block is missing, and its name takes no puts.
  BlockHistory history(const BlockAddress& address) const;

  /// Adds a block and pins it; or, if one is there, returns nothing. Throws if it cannot stand in
  /// for the one that was lost, or does not suit its dataset.
  Pinned insert(const BlockAddress& address, NewBlock& block);
  /// Computing the block, which is still pinned, took `time`.
  void record_computation(BlockEntry& entry, std::chrono::nanoseconds time);
  bool remove(const BlockId& id);

  Pinned pin(const BlockAddress& address, Access access);
  Pinned pin(const EntryPointer& entry);
  /// The block's memory and file, with no pin. A forked child may call this.
  NewBlock peek(const BlockAddress& address) const;
  void unpin(const EntryPointer& entry);
  /// For a pin that readers have had.
  void unpin(const Pinned& pinned, const NarrowRead& read, bool opened_file);
  /// Gives the block `parts`, unless it has some by now. Returns those that it is to have.
  std::shared_ptr<KeptParts> share_parts(const Pinned& pinned, std::shared_ptr<KeptParts> parts);
  /// `data` is null if the block stays on disk, and else took `time` to read. Returns the new
  /// Pinned::index_bytes.
  std::uint32_t end_promotion(const Pinned& pinned, std::shared_ptr<const BlockData> data,
                              std::chrono::nanoseconds time);
  /// Reading `file` failed; `for_good` if it is damaged. Returns whether the cache has let go of
  /// it.
  bool report_failure(const EntryPointer& entry, const BlockFile& file, bool for_good);

 private:
  DatasetPointer dataset_for_put(const BlockId& id, Level level) COLSTASH_LOCKED;
  void fill(BlockEntry& entry, NewBlock& block, std::uint64_t room_in_pass) COLSTASH_LOCKED;
  Pinned pin_entry(const EntryPointer& entry, Access access,
                   bool in_long_pass = false) COLSTASH_LOCKED;
  void begin_read(BlockEntry& entry, Access access, bool in_long_pass,
                  Pinned& pinned) COLSTASH_LOCKED;
  void end_narrow_read(BlockEntry& entry, std::uint64_t began,
                       const NarrowRead& read) COLSTASH_LOCKED;

  Index& index_;
};

}  // namespace colstash::detail
