// How much of memory goes to the blocks that were used last, however seldom they are used.
#pragma once

#include <cstdint>

#include "blockstore/index/lru_horizon.h"

namespace colstash::detail {

/// The window grows at each miss that LRU would have hit, and shrinks at each hit that LRU would
/// have missed. So it fills memory where recency tells most, and vanishes where it does not. Not
/// synchronised.
class WindowSize {
 public:
  struct Use {
    std::uint64_t previous = 0;  ///< The block's last use, or 0.
    std::uint64_t now = 0;
    std::uint64_t bytes = 0;
    std::uint64_t cost = 1;  ///< See ReturnCosts.
    bool hit = false;
  };

  /// `capacity` is the bytes that the cache holds, with this block.
  void record(const Use& use, std::uint64_t capacity) noexcept;
  /// For a use that tells nothing, since any policy would have hit.
  void record_repeat(const Use& use, std::uint64_t capacity) noexcept;

  /// It is 0 once LRU has missed more than `capacity` in a row, as in a long scan or loop.
  std::uint64_t bytes(std::uint64_t capacity) const noexcept;
  /// See LruHorizon::time().
  std::uint64_t horizon() const noexcept { return lru_.time(); }

 private:
  static constexpr std::uint64_t kWhole = std::uint64_t{1} << 32;
  /// Enough for a working set that fits to replace another at once. The rest gives frequency a
  /// chance to show that it does better.
  static constexpr std::uint64_t kNearlyWhole = kWhole - (kWhole / 16);

  std::uint64_t step(const Use& use, std::uint64_t block_share) noexcept;

  LruHorizon lru_;
  std::uint64_t share_ = kNearlyWhole;
  std::uint64_t missed_in_a_row_ = std::uint64_t{1} << 62;  // bytes, by LRU
  std::uint64_t arrears_ = 0;    // hits lost to LRU by a window all but whole, less those won
  std::uint64_t mean_cost_ = 0;  // of the uses that move the share
};

}  // namespace colstash::detail
