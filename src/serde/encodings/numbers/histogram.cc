#include "serde/encodings/numbers/histogram.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "serde/encodings/numbers/bin_kernels.h"

namespace colstash::detail::numbers {
namespace {

// A sample looks more skewed than its stream, by this much for each outcome (Miller and Madow).
constexpr float kBiasBits = std::numbers::log2e_v<float> / 2;

// Where a few polled lanes lie closest together.
template <class Lane>
std::uint64_t densest(const Numbers& sample, Lane lowest) {
  constexpr std::size_t kPolled = 16;
  constexpr std::size_t kNeighbours = 4;
  // An insertion sort that takes no branch to be guessed wrongly.
  std::array<Lane, kPolled> polled;
  for (std::size_t i = 0; i < kPolled; ++i) {
    const std::size_t position = (2 * i + 1) * sample.count / (2 * kPolled);
    auto lane = static_cast<Lane>(static_cast<const Lane*>(sample.values)[position] - lowest);
    for (Lane& earlier : std::span(polled).first(i)) {
      const Lane lower = std::min(earlier, lane);
      lane = static_cast<Lane>(lane ^ earlier ^ lower);
      earlier = lower;
    }
    polled[i] = lane;
  }
  const auto reach = [&](std::size_t i) { return polled[i + kNeighbours] - polled[i]; };
  std::size_t best = 0;
  for (std::size_t i = 1; i + kNeighbours < kPolled; ++i) {
    best = reach(i) < reach(best) ? i : best;
  }
  return polled[best + kNeighbours / 2];
}

}  // namespace

Histogram::Histogram(const Numbers& sample, Extent extent)
    : sample_{sample.type, sample.values, std::min(sample.count, kMostLanes)},
      lowest_(extent.low),
      range_(spread(extent, sample.type.width)),
      centre_(with_lane(
          sample.type.width,
          [&]<class Lane>(Lane) { return densest(sample_, static_cast<Lane>(lowest_)); })),
      middle_(static_cast<std::size_t>(bucket_of(centre_)) + 1),
      size_(middle_ + static_cast<std::size_t>(bucket_of(range_ - centre_)) + 1) {
  bin_kernels(sample.type.width)
      .find_buckets(sample_.values, sample_.count, lowest_, centre_, places_.data());
}

std::span<const Bucket> Histogram::buckets(Buckets& storage) const {
  std::fill_n(storage.begin(), size_, Bucket{~std::uint64_t{0}, 0, 0});
  with_lane(sample_.type.width, [&]<class Lane>(Lane) {
    const std::span lanes(static_cast<const Lane*>(sample_.values), sample_.count);
    const auto lowest = static_cast<Lane>(lowest_);
    Bucket* middle = &storage[middle_];
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      const std::uint64_t offset = static_cast<Lane>(lanes[i] - lowest);
      Bucket& bucket = middle[places_[i]];
      bucket = {std::min(bucket.low, offset), std::max(bucket.high, offset), bucket.count + 1};
    }
  });
  std::size_t kept = 0;
  for (const Bucket bucket : std::span(storage).first(size_)) {
    storage[kept] = bucket;
    kept += bucket.count != 0 ? 1 : 0;
  }
  return std::span(storage).first(kept);
}

inline float Histogram::breadth(std::size_t bucket) const {
  const bool below = bucket < middle_;
  const auto step = static_cast<std::int32_t>(below ? middle_ - 1 - bucket : bucket - middle_);
  const auto start = std::bit_cast<float>((step + (127 << 3)) << 20);
  const auto end = std::bit_cast<float>((step + 1 + (127 << 3)) << 20);
  const float limit =
      below ? static_cast<float>(centre_) + 1 : static_cast<float>(range_ - centre_) + 2;
  return std::max(1.0F, std::min(end, limit) - start);
}

Entropy Histogram::entropy(bool partial) const {
  // Two tallies, since neighbours often share a bucket and would wait for each other.
  std::array<std::array<std::uint16_t, 2>, kMostBuckets> tallies;
  std::fill_n(tallies.begin(), size_, std::array<std::uint16_t, 2>{});
  auto* middle = &tallies[middle_];
  for (std::size_t i = 0; i + 1 < sample_.count; i += 2) {
    ++middle[places_[i]][0];
    ++middle[places_[i + 1]][1];
  }
  const auto total = static_cast<float>(std::max<std::size_t>(sample_.count / 2 * 2, 1));
  std::array<std::uint16_t, kMostBuckets> used;
  std::size_t size = 0;
  for (std::size_t bucket = 0; bucket < size_; ++bucket) {
    used[size] = static_cast<std::uint16_t>(bucket);
    size += tallies[bucket][0] + tallies[bucket][1] != 0 ? 1 : 0;
  }
  const auto filled = static_cast<float>(size);
  float bits = 0;
  float most = 0;
  for (const std::size_t bucket : std::span(used).first(size)) {
    const auto count = static_cast<float>(tallies[bucket][0] + tallies[bucket][1]);
    bits += count * quick_log2(breadth(bucket) / count * total);
    most = std::max(most, count);
  }
  if (2 * most > total) {
    const float others = total - most;
    bits += total + most * quick_log2(most / total) +
            others * quick_log2(std::max(others, 1.0F) / total);
  }
  return {(bits + (partial ? filled * kBiasBits : 0)) / total, filled};
}

DigitEntropy digit_entropy(std::span<const std::uint8_t> digits, std::size_t radix) {
  constexpr std::size_t kRow = 16;
  std::array<std::array<std::uint16_t, 2>, kRow * kRow> pairs{};
  for (std::size_t i = 0; i + 2 < digits.size(); i += 2) {
    ++pairs[digits[i] * kRow + digits[i + 1]][0];
    ++pairs[digits[i + 1] * kRow + digits[i + 2]][1];
  }
  const auto bits_of = [](float count) {
    return count == 0 ? 0 : kBiasBits - count * quick_log2(count);
  };
  float total = 0;
  float first_bits = 0;
  float pair_bits = 0;
  for (std::size_t first = 0; first < radix; ++first) {
    float row = 0;
    for (const auto [even, odd] : std::span(pairs).subspan(first * kRow, radix)) {
      row += static_cast<float>(even + odd);
      pair_bits += bits_of(static_cast<float>(even + odd));
    }
    first_bits += bits_of(row);
    total += row;
  }
  total = std::max(total, 1.0F);
  return {(first_bits - bits_of(total)) / total, (pair_bits - first_bits) / total};
}

}  // namespace colstash::detail::numbers
