#include "blockstore/index/return_costs.h"

#include <algorithm>
#include <limits>

namespace colstash::detail {
namespace {

constexpr std::uint64_t kHighestCost = std::numeric_limits<std::uint32_t>::max();
constexpr std::uint64_t kUnmeasuredDisk = 1024;  // a gigabyte a second
// An estimate moves by about this share at each measurement.
constexpr std::uint64_t kStepsInEstimate = 16;

std::uint64_t cost_of(std::uint64_t nanoseconds, std::uint64_t bytes) {
  const __uint128_t cost = __uint128_t{nanoseconds} * 1024 / std::max<std::uint64_t>(bytes, 1);
  return static_cast<std::uint64_t>(std::clamp<__uint128_t>(cost, 1, kHighestCost));
}

}  // namespace

// Noise only ever adds time, so the least is believed. A block that has become far dearer, as when
// its source has left memory, doubles its cost each time.
void ReturnCosts::record_computation(EvictionNode& node, Time time, std::uint64_t bytes) noexcept {
  const std::uint64_t measured = cost_of(static_cast<std::uint64_t>(time.count()), bytes);
  const std::uint64_t known = node.compute_cost != 0 ? node.compute_cost : measured;
  const std::uint64_t cost = measured > 4 * known ? 2 * known : std::min(known, measured);
  node.compute_cost = static_cast<std::uint32_t>(cost);

  const std::uint64_t step = 1 + (median_ / kStepsInEstimate);
  median_ =
      median_ == 0 ? cost : std::clamp(cost, median_ - std::min(median_, step), median_ + step);
  if (3 * median_ < 2 * typical_ || 3 * typical_ < 2 * median_) {
    typical_ = median_;
  }
}

std::uint64_t ReturnCosts::of(const EvictionNode& node) const noexcept {
  return node.recomputed ? without_noise(node.compute_cost) : of_disk();
}

std::uint64_t ReturnCosts::of_disk() const noexcept {
  const std::uint64_t measured = std::min(spills_.cost + reloads_.cost, kHighestCost);
  return without_noise(measured != 0 ? measured : kUnmeasuredDisk);
}

std::uint64_t ReturnCosts::without_noise(std::uint64_t cost) const noexcept {
  return std::max<std::uint64_t>(1, std::clamp(typical_, cost / 2, cost * 2));
}

void ReturnCosts::Transfers::add(Time time, std::uint64_t size) noexcept {
  nanoseconds += static_cast<std::uint64_t>(time.count()) - (nanoseconds / kStepsInEstimate);
  bytes += size - (bytes / kStepsInEstimate);
  cost = cost_of(nanoseconds, bytes);
}

}  // namespace colstash::detail
