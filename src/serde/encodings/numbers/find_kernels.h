// Kernels that find positions among lanes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serde/encodings/numbers/lanes.h"

namespace colstash::detail::numbers {

/// The first two write positions in ascending order, adding `first` to each, and say how many.
struct FindKernels {
  std::size_t (*outside)(const void* values, std::size_t count, LaneInterval interval,
                         std::size_t first, std::uint32_t* out);
  std::size_t (*unequal)(const void* left, const void* right, std::size_t count, std::size_t first,
                         std::uint32_t* out);
  /// Writes a bit for each position instead, lowest first, and then from 1 to 64 zeros.
  void (*mark_unequal)(const void* left, const void* right, std::size_t count, std::uint8_t* bits);
  /// The first position under `count` from which the `length` lanes of `pattern` follow, or else
  /// `count`. `values` has `count + length - 1` lanes.
  std::size_t (*search)(const void* values, std::size_t count, const void* pattern,
                        std::size_t length);
};

/// For lanes of `width` bytes, on the best SIMD target that this CPU has.
const FindKernels& find_kernels(std::size_t width);

/// How many of the ascending `positions` are below `limit`. It takes no branch that scattered
/// limits would make the processor guess wrongly.
inline std::size_t count_below(Positions positions, std::size_t limit) {
  if (positions.empty()) {
    return 0;
  }
  std::size_t first = 0;
  for (std::size_t size = positions.size(); size > 1; size -= size / 2) {
    const std::size_t middle = first + size / 2;
    first = positions[middle] < limit ? middle : first;
  }
  return first + (positions[first] < limit ? 1 : 0);
}

}  // namespace colstash::detail::numbers
