// The sums and eviction orders that follow from the index's entries, and the choice of victims.
#pragma once

#include <chrono>
#include <cstdint>

#include "blockstore/index/block_entry.h"
#include "blockstore/index/eviction_order.h"
#include "blockstore/index/return_costs.h"

namespace colstash::detail {

class Residency {
 public:
  /// Takes an entry out of the sums for as long as it lives, so that the entry can be changed.
  class Change {
   public:
    Change(Residency& residency, BlockEntry& entry) noexcept COLSTASH_LOCKED
        : residency_(residency),
          entry_(entry) {
      residency_.subtract(entry_);
    }
    Change(const Change&) = delete;
    Change& operator=(const Change&) = delete;
    ~Change() { residency_.add(entry_); }

   private:
    Residency& residency_;
    BlockEntry& entry_;
  };

  /// Which of the blocks that lose nothing by it may be evicted.
  struct Search {
    Bid bid{};
    bool only_outbid = false;   ///< Only those that are worth less than the bidder.
    bool without_disk = false;  ///< Only those that need no spill.
  };

  // During a Change. See EvictionOrder.
  void record_write(BlockEntry& entry, bool in_long_pass) noexcept COLSTASH_LOCKED;
  Bid record_read(BlockEntry& entry, bool in_long_pass) noexcept COLSTASH_LOCKED;
  /// A read of only `bytes` of what the block has in memory. It takes several to make one use.
  void record_narrow_read(BlockEntry& entry, std::uint64_t bytes) noexcept COLSTASH_LOCKED;
  std::uint64_t tick() noexcept { return ++clock_; }
  void record_release(BlockEntry& entry) const noexcept { entry.last_use = clock_; }
  ReturnCosts& costs() noexcept { return costs_; }
  /// While spills fail, a block that can be computed again is judged by what that would cost.
  void set_spills_fail(bool fail) noexcept { spills_fail_ = fail; }

  /// What `search` could free, counted at least as far as `enough`.
  std::uint64_t harmless_bytes(const Search& search, std::uint64_t enough) noexcept;
  /// What could be freed by dropping only copies. `spared` may be null.
  std::uint64_t losable_bytes(const DatasetState* spared) const noexcept COLSTASH_LOCKED;
  // These return null if there is none.
  BlockEntry* harmless_victim(const Search& search) noexcept COLSTASH_LOCKED;
  BlockEntry* losable_victim(const Bid& bid, const DatasetState* spared) noexcept COLSTASH_LOCKED;

  /// Blocks of every dataset that are present.
  std::uint64_t blocks() const noexcept { return blocks_; }

 private:
  void add(BlockEntry& entry) noexcept COLSTASH_LOCKED;
  void subtract(BlockEntry& entry) noexcept COLSTASH_LOCKED;
  void count(const BlockEntry& entry, std::uint64_t sign) noexcept COLSTASH_LOCKED;
  Bid record_use(BlockEntry& entry, EvictionOrder::Use use) noexcept COLSTASH_LOCKED;
  EvictionOrder& order_of(EvictionCost cost) noexcept {
    return cost == EvictionCost::loss ? losable_ : harmless_;
  }

  ReturnCosts costs_;
  EvictionOrder harmless_{EvictionOrder::By::worth, costs_};
  EvictionOrder losable_{EvictionOrder::By::last_use, costs_};
  std::uint64_t harmless_bytes_ = 0;
  std::uint64_t diskless_bytes_ = 0;  // the part of that which can go although the disk has failed
  std::uint64_t losable_bytes_ = 0;
  std::uint64_t blocks_ = 0;
  std::uint64_t clock_ = 0;
  bool spills_fail_ = false;
};

}  // namespace colstash::detail
