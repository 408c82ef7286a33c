// Kernels that turn floats into smaller things, and back. A round trip may change a value, and the
// caller must check. All give the same bits on every CPU.
#pragma once

#include <cstddef>

#include "serde/encodings/numbers/map_kernels.h"

namespace colstash::detail::numbers {

/// Outputs must not overlap inputs.
using FloatMap = void (*)(const void* values, std::size_t count, unsigned exponent, void* out);

/// MapKernels::widen and then a FloatMap, in one pass.
using WideningFloatMap = void (*)(const void* narrow, std::size_t narrow_width, std::size_t count,
                                  Line line, unsigned exponent, void* out);

/// Exact up to FloatKernels::max_exponent.
template <class Float>
constexpr Float power_of_ten(unsigned exponent) {
  Float power = 1;
  for (unsigned i = 0; i < exponent; ++i) {
    power *= 10;
  }
  return power;
}

struct FloatKernels {
  /// The largest exponent whose power of ten is exact, and of use.
  unsigned max_exponent;
  /// Rounds `value * 10^exponent` to a signed integer of the same width; to 0 if that is too large.
  FloatMap to_digits;
  FloatMap from_digits;
  WideningFloatMap from_narrow_digits;
  /// Between these floats and 4-byte ones. They ignore the exponent.
  FloatMap to_single;
  FloatMap from_single;
};

/// For floats of 4 or 8 bytes, on the best SIMD target that this CPU has.
const FloatKernels& float_kernels(std::size_t width);

}  // namespace colstash::detail::numbers
