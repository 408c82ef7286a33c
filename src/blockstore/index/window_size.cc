#include "blockstore/index/window_size.h"

#include <algorithm>

namespace colstash::detail {
namespace {

// A hit gained or lost against LRU moves the window by this many blocks of its size. So going from
// one end to the other costs hits on an eighth of what memory holds.
constexpr std::uint64_t kBlocksInStep = 8;
constexpr std::uint64_t kStepsInWhole = 4;  // at least
// A whole window allows no hit that LRU would miss, so it leaks a block in this many shared misses.
constexpr std::uint64_t kMissesInLeak = 8;
// Up to so many hits that a whole window has lost must be won back before it shrinks. Each also
// slows the leak that lost it.
constexpr std::uint64_t kMostArrears = 16;
constexpr std::uint64_t kUsesInMeanCost = 16;

std::uint64_t scaled(std::uint64_t value, std::uint64_t times, std::uint64_t over) {
  return static_cast<std::uint64_t>(__uint128_t{value} * times / std::max<std::uint64_t>(over, 1));
}

}  // namespace

void WindowSize::record(const Use& use, std::uint64_t capacity) noexcept {
  // A doubt must not open the window: a loop that only just does not fit would then never hit.
  const bool lru_hit = use.previous >= (use.hit ? lru_.time() : lru_.sure_time());
  lru_.record_use(use.previous, use.now, use.bytes, capacity);
  missed_in_a_row_ = lru_hit ? 0 : missed_in_a_row_ + use.bytes;
  if ((lru_hit && use.hit) || use.previous == 0) {
    return;
  }
  const std::uint64_t block_share = scaled(kWhole, use.bytes, capacity);
  if (lru_hit) {
    share_ = std::min(kWhole, share_ + step(use, block_share));
    arrears_ = share_ == kWhole ? std::min(arrears_ + 1, kMostArrears) : arrears_;
  } else if (use.hit && arrears_ != 0) {
    --arrears_;
  } else if (use.hit) {
    share_ -= std::min(share_, step(use, block_share));
  } else if (share_ > kNearlyWhole) {
    share_ = std::max(kNearlyWhole, share_ - (block_share / (kMissesInLeak * (1 + arrears_))));
  }
}

void WindowSize::record_repeat(const Use& use, std::uint64_t capacity) noexcept {
  lru_.record_use(use.previous, use.now, use.bytes, capacity);
}

std::uint64_t WindowSize::bytes(std::uint64_t capacity) const noexcept {
  return missed_in_a_row_ > capacity ? 0 : scaled(capacity, share_, kWhole);
}

// A dear block counts for more, since it is time that the policy must save.
std::uint64_t WindowSize::step(const Use& use, std::uint64_t block_share) noexcept {
  mean_cost_ = mean_cost_ == 0
                   ? use.cost
                   : ((mean_cost_ * (kUsesInMeanCost - 1)) + use.cost) / kUsesInMeanCost;
  return std::min(scaled(kBlocksInStep * block_share, use.cost, mean_cost_),
                  kWhole / kStepsInWhole);
}

}  // namespace colstash::detail
