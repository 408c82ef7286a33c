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
  /// The first position under `count` from which the `length` lanes of `pattern` follow, or else
  /// `count`. `values` has `count + length - 1` lanes.
  std::size_t (*search)(const void* values, std::size_t count, const void* pattern,
                        std::size_t length);
};

/// For lanes of `width` bytes, on the best SIMD target that this CPU has.
const FindKernels& find_kernels(std::size_t width);

}  // namespace colstash::detail::numbers
