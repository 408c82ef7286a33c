// What the kernels that parse and print digits share. Highway includes it once for each target.
#if defined(COLSTASH_DIGIT_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COLSTASH_DIGIT_LANES_INL_H
#undef COLSTASH_DIGIT_LANES_INL_H
#else
#define COLSTASH_DIGIT_LANES_INL_H
#endif

#include "serde/encodings/simd_targets.h"

#include <hwy/highway.h>

#include <array>

#include "serde/encodings/strings/digit_kernels.h"
#include "serde/encodings/strings/words.h"

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A lane holds a number under 10^8, or four digits, the first in its low byte.
using Tag = hn::CappedTag<std::uint32_t, Buffer::kPadding / sizeof(std::uint32_t)>;
using Vector = hn::Vec<Tag>;
inline constexpr Tag kTag;
inline constexpr std::size_t kLanes = hn::MaxLanes(kTag);

inline constexpr std::uint32_t kHalfGroupLimit = 10'000;

// Loops run over whole vectors, so the lanes past the last value must be set too.
template <class T>
using Batch = std::array<T, kDigitBatch>;

HWY_INLINE std::size_t whole_vectors(std::size_t count) {
  return (count + kLanes - 1) / kLanes * kLanes;
}

// Given a constant that it can see, GCC rebuilds the vector inside loops and multiplies by
// shifting.
HWY_INLINE Vector all(std::uint32_t value) {
  return hn::Set(kTag, static_cast<std::uint32_t>(opaque(value)));
}

// At least one. Lanes compare as signed, which more targets do in one instruction.
HWY_INLINE Vector digit_count(Vector group) {
  const hn::RebindToSigned<Tag> tag;
  auto count = hn::BitCast(tag, all(1));
#pragma GCC unroll 8
  for (const std::uint32_t most : {9, 99, 999, 9'999, 99'999, 999'999, 9'999'999}) {
    count = count - hn::VecFromMask(tag, hn::BitCast(tag, group) > hn::BitCast(tag, all(most)));
  }
  return hn::BitCast(kTag, count);
}

template <bool kWide>
HWY_INLINE Vector printed_length(Vector high, Vector low, Vector width) {
  if constexpr (kWide) {
    const auto one_group = high == hn::Zero(kTag);
    return hn::Max(width, digit_count(hn::IfThenElse(one_group, low, high)) +
                              hn::IfThenZeroElse(one_group, all(kGroupDigits)));
  } else {
    return hn::Max(width, digit_count(low));
  }
}

}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
