// Chooses what leaves memory, and records that it has. The Evictor does the writing.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>

#include "blockstore/eviction/claim.h"
#include "blockstore/index/index.h"

namespace colstash::detail {

/// The result of one step of eviction.
struct Eviction {
  enum class Kind {
    impossible,   ///< The claim cannot be met, so nothing was evicted.
    progress,     ///< A block left memory, or another thread's spill ended.
    spill,        ///< The caller must write `data` to disk, then call end_spill() and spill_done().
    spill_write,  ///< The caller should send a block that is being written to disk.
  };

  Kind kind = Kind::impossible;
  std::uint64_t bytes = 0;
  EntryPointer entry{};
  std::shared_ptr<const BlockData> data{};
};

/// Every method may be called from any thread, and takes the index's lock.
class Victims {
 public:
  explicit Victims(Index& index) : index_(index) {}

  /// One step towards freeing `needed` bytes. Blocks being written hold `in_writes` more.
  Eviction evict(std::uint64_t needed, Claim& claim, std::uint64_t in_writes);
  /// `file` is null if the spill failed, and else took `time` to write. Returns whether the block
  /// left memory. Calls no listener, as that memory is not yet free.
  bool end_spill(const Eviction& eviction, std::shared_ptr<const BlockFile> file,
                 std::chrono::nanoseconds time);
  void spill_done(const Eviction& eviction);

 private:
  Eviction begin_spill(const EntryPointer& entry) COLSTASH_LOCKED;
  Eviction leave_memory(const EntryPointer& entry,
                        std::shared_ptr<const BlockFile> file) COLSTASH_LOCKED;

  Index& index_;
  std::condition_variable spill_ended_;
  std::uint64_t bytes_being_spilled_ COLSTASH_GUARDED = 0;
  std::uint64_t spills_ended_ COLSTASH_GUARDED = 0;
};

}  // namespace colstash::detail
