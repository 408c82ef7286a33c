// Makes room in the budget: Victims chooses, and this does the writing.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "blockstore/disk/spill_area.h"
#include "blockstore/eviction/victims.h"

namespace colstash::detail {

/// A block that is still being written, and may go on being written to disk instead.
class SpillableWrite {
 public:
  virtual ~SpillableWrite() = default;

  /// The memory that spill() would free.
  virtual std::uint64_t held() const noexcept = 0;
  /// May be called from any thread. Returns whether it freed anything. While a chunk is being
  /// stored, it frees nothing unless it `may_wait`.
  virtual bool spill(bool may_wait) = 0;
};

/// Every method may be called from any thread, under no lock.
class Evictor {
 public:
  /// What it works with, all of which must outlive it.
  struct Parts {
    const StoreOptions& options;
    const Lifetime& lifetime;
    Ledger& ledger;
    Index& index;
    EventQueue& events;
    const SpillArea& spills;
    std::function<void(std::string_view)> warn;
  };

  explicit Evictor(Parts parts) : store_(std::move(parts)), victims_(store_.index) {}

  Victims& victims() { return victims_; }

  /// Reserves from the ledger, evicting if it must.
  bool reserve(std::uint64_t bytes, Claim& claim);
  /// Evicts until a block could grow by `bytes` and leave the headroom free. Reserves nothing.
  bool make_room(std::uint64_t bytes, Claim& claim);
  /// Calls `copy`, which takes about `bytes` of the ledger's memory, if what is worth less than
  /// `bid` makes room for that. Returns false if there is none, or `copy` finds none.
  bool promote(std::uint64_t bytes, const Bid& bid, const std::function<void()>& copy);
  /// Evicts one block, if `claim` could free all of `needed`. Returns false if it could not.
  bool step(std::uint64_t needed, Claim& claim);

  /// Reserves for the host's execution, evicting no further than the protected share.
  bool reserve_execution(std::uint64_t bytes);
  /// Frees at least `bytes` if it can, and returns what it freed.
  std::uint64_t evict(std::uint64_t bytes);
  /// Evicts while the budget is over its limit, as it may be after that was lowered. Spilling a
  /// write waits for the chunk that it is storing, unless there is a host.
  void enforce_limit(Purpose purpose);

  /// Reserves the index's memory for a block, or overdraws it while the index is small.
  IndexCharge charge_index(const BlockId& id, bool new_dataset);

  /// Whether a write that holds this much should go to disk before it evicts anything more, so that
  /// a huge block does not flush the cache on its way there.
  bool is_large(std::uint64_t bytes) const noexcept;
  void add_write(const std::shared_ptr<SpillableWrite>& write);
  void remove_write(const SpillableWrite* write);

 private:
  bool can_spill(std::uint64_t bytes) const;
  Eviction evict_one(std::uint64_t needed, Claim& claim);
  bool spill(Eviction& eviction);
  std::shared_ptr<SpillableWrite> largest_write(std::uint64_t& total_held);

  const Parts store_;
  Victims victims_;
  std::atomic<bool> spills_failing_ = false;
  std::mutex mutex_;  // guards writes_
  std::unordered_map<const SpillableWrite*, std::weak_ptr<SpillableWrite>> writes_;
};

}  // namespace colstash::detail
