// The sums and eviction orders that follow from the index's entries, and the choice of victims.
#pragma once

#include <cstdint>
#include <string_view>

#include "blockstore/block_entry.h"
#include "blockstore/eviction_order.h"

namespace colstash::detail {

/// What a request for memory may evict. Blocks that lose nothing by it always go first.
struct Claim {
  /// When the block that wants the room was last used, or 0.
  std::uint64_t previous_use = 0;
  /// Only blocks unused since then may go, as when the room is merely nice to have.
  bool only_stale = false;
  /// Blocks still being written may be sent to disk.
  bool may_spill_writes = false;
  /// It may wait for the spills of other threads to finish.
  bool may_wait = true;

  /// The only copies of memory_only blocks may be dropped...
  bool may_lose = false;
  /// ...but not those of this dataset...
  std::string_view spared{};
  /// ...nor any, unless this many bytes more could be found as well.
  std::uint64_t still_to_come = 0;

  // Set by eviction.
  bool disk_failed = false;
  bool lost_some = false;
};

/// Guarded by the index's lock.
class Residency {
 public:
  /// Takes an entry out of the sums for as long as it lives, so that the entry can be changed.
  class Change {
   public:
    Change(Residency& residency, BlockEntry& entry) noexcept
        : residency_(residency), entry_(entry) {
      residency_.subtract(entry_);
    }
    Change(const Change&) = delete;
    Change& operator=(const Change&) = delete;
    ~Change() { residency_.add(entry_); }

   private:
    Residency& residency_;
    BlockEntry& entry_;
  };

  // During a Change. See EvictionOrder.
  void record_write(BlockEntry& entry) noexcept;
  std::uint64_t record_read(BlockEntry& entry) noexcept;
  void record_release(BlockEntry& entry) const noexcept { entry.last_use = clock_; }

  /// What `claim` could free without losing anything, counted at least as far as `enough`.
  std::uint64_t harmless_bytes(const Claim& claim, std::uint64_t enough) const noexcept;
  /// What it could free by dropping only copies. `spared` may be null.
  std::uint64_t losable_bytes(const DatasetState* spared) const noexcept;
  // These return null if there is none.
  BlockEntry* harmless_victim(const Claim& claim) noexcept;
  BlockEntry* losable_victim(const Claim& claim, const DatasetState* spared) noexcept;

  /// Blocks of every dataset that are present.
  std::uint64_t blocks() const noexcept { return blocks_; }

 private:
  void add(BlockEntry& entry) noexcept;
  void subtract(BlockEntry& entry) noexcept;
  void count(const BlockEntry& entry, std::uint64_t sign) noexcept;
  void pass_over(BlockEntry& entry) noexcept;
  EvictionOrder& order_of(EvictionCost cost) noexcept {
    return cost == EvictionCost::loss ? losable_ : harmless_;
  }

  EvictionOrder harmless_;
  EvictionOrder losable_;
  std::uint64_t harmless_bytes_ = 0;
  std::uint64_t diskless_bytes_ = 0;  // the part of that which can go although the disk has failed
  std::uint64_t losable_bytes_ = 0;
  std::uint64_t blocks_ = 0;
  std::uint64_t clock_ = 0;
};

/// Whether a block can leave memory with no write to disk, and not be lost.
bool can_go_without_disk(const BlockEntry& entry) noexcept;

}  // namespace colstash::detail
