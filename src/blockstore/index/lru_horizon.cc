#include "blockstore/index/lru_horizon.h"

#include <algorithm>
#include <span>

namespace colstash::detail {
namespace {

constexpr std::uint64_t kStretchesInCapacity = 32;

}  // namespace

void LruHorizon::record_use(std::uint64_t previous_use, std::uint64_t now, std::uint64_t bytes,
                            std::uint64_t capacity) noexcept {
  if (previous_use >= time()) {
    const std::span used(stretches_.data(), count_);
    Stretch& stretch = *(std::ranges::upper_bound(used, previous_use, {}, &Stretch::start) - 1);
    // Its size may have changed since.
    const std::uint64_t moved = std::min(bytes, stretch.bytes);
    stretch.bytes -= moved;
    bytes_ -= moved;
  }
  if (stretches_[count_ - 1].bytes > capacity / kStretchesInCapacity) {
    if (count_ == stretches_.size()) {
      join_smallest_neighbours();
    }
    stretches_[count_++] = {.start = now};
  }
  stretches_[count_ - 1].bytes += bytes;
  bytes_ += bytes;
  while (count_ > 1 && bytes_ - stretches_[0].bytes >= capacity) {
    bytes_ -= stretches_[0].bytes;
    erase(0);
  }
}

void LruHorizon::join_smallest_neighbours() noexcept {
  const auto joined = [&](std::size_t first) {
    return stretches_[first].bytes + stretches_[first + 1].bytes;
  };
  std::size_t best = 0;
  for (std::size_t first = 1; first + 1 < count_; ++first) {
    best = joined(first) < joined(best) ? first : best;
  }
  stretches_[best].bytes = joined(best);
  erase(best + 1);
}

void LruHorizon::erase(std::size_t index) noexcept {
  std::shift_left(stretches_.data() + index, stretches_.data() + count_--, 1);
}

}  // namespace colstash::detail
