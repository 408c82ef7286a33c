// What it costs to get an evicted block back, from the times that the store has measured.
#pragma once

#include <chrono>
#include <cstdint>

#include "blockstore/index/eviction_node.h"

namespace colstash::detail {

/// Costs are nanoseconds for each KiB, from 1 to 2^32 - 1. Not synchronised.
class ReturnCosts {
 public:
  using Time = std::chrono::nanoseconds;

  void record_computation(EvictionNode& node, Time time, std::uint64_t bytes) noexcept;
  void record_spill(Time time, std::uint64_t bytes) noexcept { spills_.add(time, bytes); }
  void record_reload(Time time, std::uint64_t bytes) noexcept { reloads_.add(time, bytes); }

  /// Times are noisy, so a cost counts as the typical one if it is within a factor of two of that,
  /// and otherwise as that factor nearer to it.
  std::uint64_t of(const EvictionNode& node) const noexcept;
  /// The same for any block that goes to disk and comes back.
  std::uint64_t of_disk() const noexcept;

 private:
  /// Sums in which the last few transfers count most.
  struct Transfers {
    std::uint64_t nanoseconds = 0;
    std::uint64_t bytes = 0;
    std::uint64_t cost = 0;  ///< 0 until there has been one.

    void add(Time time, std::uint64_t size) noexcept;
  };

  std::uint64_t without_noise(std::uint64_t cost) const noexcept;

  Transfers spills_;
  Transfers reloads_;
  std::uint64_t median_ = 0;   // of recent computations, roughly
  std::uint64_t typical_ = 0;  // follows that in jumps, so that it is mostly still
};

}  // namespace colstash::detail
