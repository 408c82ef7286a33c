// A limit on memory, and the count of what is taken from it.
#pragma once

#include <atomic>
#include <cstdint>

#include "colstash/memory.h"

namespace colstash::detail {

/// Only grants or refuses: making room is its owner's business. Lock-free.
class Budget final : public MemoryManager {
 public:
  explicit Budget(std::uint64_t limit) noexcept : limit_(limit) {}

  bool reserve(std::uint64_t bytes) noexcept override;
  void release(std::uint64_t bytes) noexcept override { used_ -= bytes; }
  std::uint64_t limit() const noexcept override { return limit_; }
  void overdraw(std::int64_t bytes) noexcept override;

  /// A limit below used() takes nothing back: requests are refused until enough is released.
  void set_limit(std::uint64_t limit) noexcept { limit_ = limit; }

  /// Granted and not yet released, and the most that this has been.
  std::uint64_t used() const noexcept { return used_; }
  std::uint64_t peak() const noexcept { return peak_; }
  /// The most that reserve() would grant now.
  std::uint64_t available() const noexcept;
  /// Taken although refused, and the most that this has been. It is no part of used().
  std::uint64_t overdraft() const noexcept { return overdraft_; }
  std::uint64_t peak_overdraft() const noexcept { return peak_overdraft_; }

 private:
  std::atomic<std::uint64_t> limit_;
  std::atomic<std::uint64_t> used_{0};
  std::atomic<std::uint64_t> peak_{0};
  std::atomic<std::uint64_t> overdraft_{0};
  std::atomic<std::uint64_t> peak_overdraft_{0};
};

}  // namespace colstash::detail
