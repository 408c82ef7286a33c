// How a sample of lanes is spread, in buckets that widen with the distance from its densest part.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "serde/encodings/numbers/lanes.h"

namespace colstash::detail::numbers {

/// Exact for powers of two, and otherwise within 0.001.
inline float quick_log2(float value) {
  const auto bits = std::bit_cast<std::int32_t>(value);
  const float rest = std::bit_cast<float>((bits & 0x7F'FFFF) | 0x3F80'0000) - 1;
  return static_cast<float>((bits >> 23) - 127) + rest +
         rest * (1 - rest) * (0.4228F - 0.1564F * rest);
}

/// Sampled lanes that lie close together, as distances above the stream's lowest.
struct Bucket {
  std::uint64_t low;
  std::uint64_t high;
  std::uint32_t count;
};

/// Eight for each doubling of the distance, on either side.
inline constexpr std::size_t kMostBuckets = std::size_t{2} * (8 * 64 + 1);
using Buckets = std::array<Bucket, kMostBuckets>;

struct Entropy {
  /// For each value, if its bucket takes a bit at least, and it could be anywhere in that.
  double bits;
  /// Those that are not empty.
  double buckets;
};

/// Borrows the sample, whose lanes all lie in the extent.
class Histogram {
 public:
  static constexpr std::size_t kMostLanes = 4096;

  /// Looks at the first kMostLanes.
  Histogram(const Numbers& sample, Extent extent);

  /// Those that are not empty, in ascending order.
  std::span<const Bucket> buckets(Buckets& storage) const;
  /// With `partial`, of the longer stream that the sample was drawn from.
  Entropy entropy(bool partial) const;

 private:
  /// How many distances on its side of the centre fall in a bucket.
  float breadth(std::size_t bucket) const;

  Numbers sample_;
  std::uint64_t lowest_;
  std::uint64_t range_;
  std::uint64_t centre_;  // above the lowest
  std::size_t middle_;    // the bucket of the centre
  std::size_t size_;
  std::array<std::int16_t, kMostLanes> places_;  // each lane's bucket, less the middle
};

/// In bits, for a digit by itself and for one whose predecessor is known.
struct DigitEntropy {
  double alone;
  double following;
};

/// For a sample of under 65,536 digits, in a radix of at most 16.
DigitEntropy digit_entropy(std::span<const std::uint8_t> digits, std::size_t radix);

}  // namespace colstash::detail::numbers
