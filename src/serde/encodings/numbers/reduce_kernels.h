// Kernels that bound, test and add up lanes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serde/encodings/numbers/lanes.h"

namespace colstash::detail::numbers {

/// The lanes that lie in an interval.
struct Inliers {
  std::size_t count;
  Extent extent;
};

/// `flip` is the order_flip() of the values' type.
struct ReduceKernels {
  Extent (*extent)(const void* values, std::size_t count, std::uint64_t flip);
  /// The lowest and highest keys of floats, as signed lanes.
  Extent (*float_extent)(const void* values, std::size_t count);
  /// Sets to 1 the bytes of `out` whose lanes are in the interval, and leaves the others.
  void (*mark)(const void* values, std::size_t count, LaneInterval interval, std::uint8_t* out);
  /// The sum of every `lane ^ flip`.
  LaneSum (*sum)(const void* values, std::size_t count, std::uint64_t flip);
  /// Adds in the same order on every CPU.
  double (*float_sum)(const void* values, std::size_t count);
  /// The same for runs, of which there is at least one. Each has a value and a last position.
  double (*float_sum_of_runs)(const void* values, Positions lasts);
  /// At least one lane must be in the interval, and `count` is under 2^16.
  Inliers (*inliers)(const void* values, std::size_t count, LaneInterval interval);
  std::size_t (*count_equal)(const void* values, std::size_t count, std::uint64_t lane);
  /// How many lanes are not `step` more than the one before.
  std::size_t (*count_breaks)(const void* values, std::size_t count, std::uint64_t step);
};

/// For lanes of `width` bytes, on the best SIMD target that this CPU has.
const ReduceKernels& reduce_kernels(std::size_t width);

inline Extent extent_of(const Numbers& numbers) {
  return reduce_kernels(numbers.type.width)
      .extent(numbers.values, numbers.count, order_flip(numbers.type));
}

}  // namespace colstash::detail::numbers
