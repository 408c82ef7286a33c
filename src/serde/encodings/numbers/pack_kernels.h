// Kernels that pack whole frames of lanes into bits.
//
// A frame is 256 lanes seen as rows of 32 bytes. Each column of those rows is packed by itself,
// lowest bits first, into words of the lane's size, and the words are stored in rows again. So a
// vector of any size unpacks consecutive values with shifts alone.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serde/encodings/numbers/lanes.h"

namespace colstash::detail::numbers {

inline constexpr std::size_t kFrame = 256;

/// Each lane is stored as the low `bits` of `lane - base`.
struct Packing {
  std::uint64_t base;
  unsigned bits;
};

/// `packed` is aligned as lanes are, and `bits` is from 1 to the lane's size.
struct PackKernels {
  void (*pack)(const void* values, Packing packing, void* packed);
  void (*unpack)(const void* packed, Packing packing, void* out);
  /// Adds what is stored, without any base, over consecutive frames.
  LaneSum (*sum)(const void* packed, unsigned bits, std::size_t frames);
};

/// For lanes of `width` bytes, on the best SIMD target that this CPU has.
const PackKernels& pack_kernels(std::size_t width);

}  // namespace colstash::detail::numbers
