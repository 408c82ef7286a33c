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

// The two kinds of digits. A byte has had '0' taken from it by exclusive or.
struct Decimal {
  static constexpr std::uint32_t kBase = 10;

  // The lowest bit set is the top one of the first byte that is no digit.
  HWY_INLINE static std::uint64_t others_in(std::uint64_t bytes) {
    return ((bytes + 0x7676767676767676) | bytes) & 0x8080808080808080;
  }
  // Sets bits of `misfits` where a byte is no digit.
  HWY_INLINE static Vector values_of(Vector bytes, Vector& misfits) {
    misfits = misfits | (((bytes + all(0x76767676)) | bytes) & all(0x80808080));
    return bytes;
  }
  HWY_INLINE static Vector count_in(Vector group) { return digit_count(group); }
};

template <char kTen>
struct Hex {
  static constexpr std::uint32_t kBase = 16;
  // Letters are this plus 1 to 6, and so have bit 6.
  static constexpr std::uint32_t kBeforeLetters = (kTen - 1) ^ '0';

  HWY_INLINE static std::uint64_t others_in(std::uint64_t bytes) {
    const std::uint64_t letters = bytes >> 6 & 0x0101010101010101;
    const std::uint64_t low = bytes ^ letters * kBeforeLetters;
    const std::uint64_t zeros = ~(low + 0x7F7F7F7F7F7F7F7F) & letters << 7;
    return ((low + 0x7676767676767676 + 3 * letters) | low | zeros) & 0x8080808080808080;
  }
  HWY_INLINE static Vector values_of(Vector bytes, Vector& misfits) {
    const Vector letters = hn::ShiftRight<6>(bytes) & all(0x01010101);
    const Vector low = bytes ^ letters * all(kBeforeLetters);
    const Vector zeros = hn::AndNot(low + all(0x7F7F7F7F), hn::ShiftLeft<7>(letters));
    const Vector too_high = low + all(0x76767676) + letters * all(3);
    misfits = misfits | ((too_high | low | zeros) & all(0x80808080));
    return low + letters * all(9);
  }
  HWY_INLINE static Vector count_in(Vector group) {
    const hn::RebindToSigned<Tag> tag;
    const auto upper = hn::BitCast(tag, hn::ShiftRight<4>(group));
    auto count = hn::BitCast(tag, all(1));
#pragma GCC unroll 8
    for (const std::uint32_t most : {0, 0xF, 0xFF, 0xFFF, 0xFFFF, 0xFFFFF, 0xFFFFFF}) {
      count = count - hn::VecFromMask(tag, upper > hn::BitCast(tag, all(most)));
    }
    return hn::BitCast(kTag, count);
  }
};

template <bool kWide, class Digits = Decimal>
HWY_INLINE Vector printed_length(Vector high, Vector low, Vector width) {
  if constexpr (kWide) {
    const auto one_group = high == hn::Zero(kTag);
    return hn::Max(width, Digits::count_in(hn::IfThenElse(one_group, low, high)) +
                              hn::IfThenZeroElse(one_group, all(kGroupDigits)));
  } else {
    return hn::Max(width, Digits::count_in(low));
  }
}

}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
