// A store's accounts: its own budget, the host's, and what the memory is being used for.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "colstash/memory.h"
#include "memory/budget.h"

namespace colstash::detail {

/// Grants what both the budget and the host grant, and never evicts. Blocks in memory hold it, so
/// it outlives its store. It calls the host, so it must not be used under a store-wide lock.
class Ledger final : public MemoryManager {
 public:
  /// `host` may be null.
  Ledger(std::uint64_t limit, std::shared_ptr<MemoryManager> host)
      : budget_(limit), host_(std::move(host)) {}

  bool reserve(std::uint64_t bytes) override;
  void release(std::uint64_t bytes) noexcept override;
  std::uint64_t limit() const noexcept override;
  void overdraw(std::int64_t bytes) noexcept override;

  Budget& budget() noexcept { return budget_; }
  /// How much must be freed before `bytes` more fit within the limit.
  std::uint64_t shortfall(std::uint64_t bytes) const noexcept;
  /// What blocks leave for staging and scratch, so that a full store can still be read and written.
  std::uint64_t headroom() const noexcept;
  /// The part of that which is not in use.
  std::uint64_t idle_headroom() const noexcept;
  /// The same, of only as much headroom as has ever been in use.
  std::uint64_t idle_usual_headroom() const noexcept;
  // These count staging and scratch, which have been reserved.
  void begin_work(std::uint64_t bytes) noexcept;
  void end_work(std::uint64_t bytes) noexcept { working_ -= bytes; }

  // Parts of what is reserved, counted by those who reserve them.
  std::atomic<std::uint64_t> execution{0};
  std::atomic<std::uint64_t> index{0};  ///< Overdrawn charges included.
  std::atomic<std::uint64_t> lent{0};   ///< Blocks that exported Arrow arrays point into.

 private:
  Budget budget_;
  const std::shared_ptr<MemoryManager> host_;
  std::atomic<std::uint64_t> working_{0};
  std::atomic<std::uint64_t> working_peak_{0};
};

/// Owns what the index is charged for one block. The ledger must outlive it.
class IndexCharge {
 public:
  IndexCharge() = default;
  /// Takes over `bytes` that were reserved, or else overdraws them.
  IndexCharge(Ledger& ledger, std::uint32_t bytes, bool reserved) noexcept;
  IndexCharge(IndexCharge&& other) noexcept { *this = std::move(other); }
  /// Swaps, so that assigning under a lock releases nothing.
  IndexCharge& operator=(IndexCharge&& other) noexcept;
  ~IndexCharge();

  std::uint32_t bytes() const noexcept { return bytes_; }

 private:
  Ledger* ledger_ = nullptr;
  std::uint32_t bytes_ = 0;
  bool reserved_ = false;
};

}  // namespace colstash::detail
