// Finds the runs of equal values in a stream, for the encodings that store each run's value once.
#pragma once

#include <cstddef>

#include "serde/encodings/numbers/encoding.h"
#include "serde/encodings/numbers/find_kernels.h"
#include "serde/encodings/numbers/reduce_kernels.h"

namespace colstash::detail::numbers {

/// With more, they save too little to be worth estimating.
inline constexpr double kMostRunsPerValue = 0.7;

inline std::size_t count_runs(const Numbers& numbers) {
  return 1 + reduce_kernels(numbers.type.width).count_breaks(numbers.values, numbers.count, 0);
}

/// A std::uint32_t for each of the `runs`.
inline Buffer last_positions(const Numbers& numbers, std::size_t runs, Reservation* scratch) {
  const std::size_t width = numbers.type.width;
  Buffer positions(scratch);
  auto* lasts = positions.renew<std::uint32_t>(runs);
  find_kernels(width).unequal(numbers.values, advance(numbers.values, 1, width), numbers.count - 1,
                              0, lasts);
  lasts[runs - 1] = static_cast<std::uint32_t>(numbers.count - 1);
  return positions;
}

}  // namespace colstash::detail::numbers
