#include "serde/encodings/strings/digit_kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "serde/encodings/simd_targets.h"
#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/digit_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A lane holds a number under 10^8, or four digits, the first in its low byte.
using Tag = hn::CappedTag<std::uint32_t, Buffer::kPadding / sizeof(std::uint32_t)>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr std::size_t kLanes = hn::MaxLanes(kTag);

constexpr std::uint64_t kZeroDigits = 0x3030303030303030;
constexpr std::uint32_t kHalfGroupLimit = 10'000;

// The loops below run over whole vectors, so the lanes past the last value must be set too.
template <class T>
using Batch = std::array<T, kDigitBatch>;

std::size_t whole_vectors(std::size_t count) {
  return (count + kLanes - 1) / kLanes * kLanes;
}

// Kept scalar: a compiler's emulated gather would crowd the vector units, which have the real work.
HWY_INLINE std::uint64_t word_at(const char* text, std::size_t offset) {
  return opaque(load<std::uint64_t>(text + offset));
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

// Sets bits of `misfits` where a byte is above 9.
HWY_INLINE Vector from_four_digits(Vector digits, Vector& misfits) {
  misfits = misfits | (((digits + all(0x76767676)) | digits) & all(0x80808080));
  const Vector pairs = hn::ShiftRight<8>(digits * all(10 << 8 | 1)) & all(0x00FF00FF);
  return hn::ShiftRight<16>(pairs * all(100 << 16 | 1));
}

HWY_INLINE Vector from_group(const std::uint32_t* digits, Vector& misfits) {
  Vector first;
  Vector second;
  hn::LoadInterleaved2(kTag, digits, first, second);
  return from_four_digits(first, misfits) * all(kHalfGroupLimit) +
         from_four_digits(second, misfits);
}

// The products and shifts divide by 100 and by 10, exactly for numbers this small.
HWY_INLINE Vector to_four_digits(Vector number) {
  const Vector hundreds = hn::ShiftRight<19>(number * all(5243));
  const Vector pairs = hn::ShiftLeft<16>(number) - hundreds * all((100 << 16) - 1);
  const Vector tens = hn::ShiftRight<10>(pairs * all(103)) & all(0x000F000F);
  return (hn::ShiftLeft<8>(pairs) - tens * all((10 << 8) - 1)) | all(0x30303030);
}

// Walks a batch of strings through a pattern, one part of the pattern at a time.
class BatchParser {
 public:
  BatchParser(const Strings& strings, std::size_t begin, std::size_t count, std::uint32_t* misfits)
      : text_(strings.bytes),
        ends_(strings.offsets + begin + 1),
        beyond_(static_cast<std::uint32_t>(text_size(strings) + 1)),
        count_(count),
        padded_(whole_vectors(count)),
        misfits_(misfits) {
    std::copy_n(strings.offsets + begin, count, cursors_.begin());
    std::fill(cursors_.begin() + count, cursors_.begin() + padded_, 0);
    std::fill_n(misfits, padded_, 0);
  }

  void expect(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); at += kWord) {
      std::array<char, kWord> word{};
      const std::size_t size = text.copy(word.data(), kWord, at);
      expect_word(load<std::uint64_t>(word.data()), word_mask(size));
      const Vector beyond = all(beyond_);
      for (std::size_t i = 0, padded = padded_; i < padded; i += kLanes) {
        advance(i, all(static_cast<std::uint32_t>(size)), beyond);
      }
    }
  }

  // These three set how many digits the next number has.
  void expect_digits(std::uint32_t digits) { std::fill_n(lengths_.begin(), padded_, digits); }
  void expect_digits_until_last(std::uint32_t bytes) {
    const std::uint32_t* ends = ends_;
    for (std::size_t i = 0, padded = padded_; i < padded; i += kLanes) {
      hn::StoreU(hn::LoadU(kTag, ends + i) - hn::LoadU(kTag, &cursors_[i]) - all(bytes), kTag,
                 &lengths_[i]);
    }
  }
  void expect_run_but_last(std::uint32_t digits) {
    for (std::size_t i = 0; i < padded_; ++i) {
      lengths_[i] = run_length(cursors_[i], digits + 2 * kGroupDigits) - digits;
    }
  }

  template <bool kWide>
  void read_number(const PatternField& field, std::byte* out) {
    Batch<std::uint32_t> highs;
    Batch<std::uint32_t> lows;
    Groups high_digits;
    Groups low_digits;
    if constexpr (kWide) {
      take_group(kGroupDigits, high_digits);
    }
    take_group(0, low_digits);
    auto* low_out = kWide ? lows.data() : reinterpret_cast<std::uint32_t*>(out);
    const Vector width = all(field.width);
    std::uint32_t* const all_misfits = misfits_;
    for (std::size_t i = 0, padded = padded_; i < padded; i += kLanes) {
      const Vector length = hn::LoadU(kTag, &lengths_[i]);
      Vector misfits = hn::LoadU(kTag, all_misfits + i);
      Vector high = hn::Zero(kTag);
      if constexpr (kWide) {
        const auto two_groups = length > all(kGroupDigits);
        Vector high_misfits = hn::Zero(kTag);
        high = hn::IfThenElseZero(two_groups, from_group(&high_digits[2 * i], high_misfits));
        misfits = misfits | hn::IfThenElseZero(two_groups, high_misfits);
        hn::StoreU(high, kTag, &highs[i]);
      }
      const Vector low = from_group(&low_digits[2 * i], misfits);
      hn::StoreU(low, kTag, low_out + i);
      // This also catches too few digits, too many, and zeros that are not padding.
      misfits = misfits | (printed_length<kWide>(high, low, width) ^ length);
      hn::StoreU(misfits, kTag, all_misfits + i);
    }
    if constexpr (kWide) {
      auto* numbers = reinterpret_cast<std::uint64_t*>(out);
      for (std::size_t i = 0, count = count_; i < count; ++i) {
        numbers[i] = std::uint64_t{highs[i]} * kGroupLimit + lows[i];
      }
    }
  }

  bool all_fit() const {
    std::uint32_t any = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      any |= misfits_[i];
    }
    return any == 0;
  }

 private:
  using Groups = std::array<std::uint32_t, 2 * kDigitBatch>;

  // A string that is too short runs on into the next, but never far into the padding. It is then
  // left with a negative count of digits for the last number.
  HWY_INLINE void advance(std::size_t i, Vector bytes, Vector beyond) {
    hn::StoreU(hn::Min(hn::LoadU(kTag, &cursors_[i]) + bytes, beyond), kTag, &cursors_[i]);
  }

  void expect_word(std::uint64_t word, std::uint64_t mask) {
    std::uint64_t differences = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count_; ++i) {
      differences |= word_at(text_, cursors_[i]) ^ word;
    }
    for (std::size_t i = 0; (differences & mask) != 0 && i < count_; ++i) {
      misfits_[i] |= ((word_at(text_, cursors_[i]) ^ word) & mask) != 0 ? 1 : 0;
    }
  }

  // Stops soon after `enough`.
  HWY_INLINE std::uint32_t run_length(std::uint32_t cursor, std::uint32_t enough) const {
    for (std::uint32_t length = 0;; length += kGroupDigits) {
      const std::uint64_t digits = load<std::uint64_t>(text_ + cursor + length) ^ kZeroDigits;
      const std::uint64_t others = ((digits + 0x7676767676767676) | digits) & 0x8080808080808080;
      if (others != 0 || length > enough || cursor + length > beyond_) {
        return length + static_cast<std::uint32_t>(std::countr_zero(others)) / 8;
      }
    }
  }

  // Takes up to a group of each number's digits, leaving its last `spared`, and moves them to the
  // end of the group. Where there are none to take, the group is left as rubbish.
  void take_group(std::uint32_t spared, Groups& groups) {
    Batch<std::uint32_t> starts;
    Batch<std::uint32_t> shifts;
    const std::size_t padded = padded_;
    const Vector beyond = all(beyond_);
    for (std::size_t i = 0; i < padded; i += kLanes) {
      const Vector length = hn::Max(hn::LoadU(kTag, &lengths_[i]), all(spared)) - all(spared);
      const Vector taken = hn::Min(length, all(kGroupDigits));
      hn::StoreU(hn::LoadU(kTag, &cursors_[i]), kTag, &starts[i]);
      hn::StoreU(hn::ShiftLeft<3>(all(kGroupDigits) - taken), kTag, &shifts[i]);
      advance(i, taken, beyond);
    }
    const char* text = text_;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < padded; ++i) {
      store(&groups[2 * i], (word_at(text, starts[i]) ^ kZeroDigits) << shifts[i] % 64);
    }
  }

  const char* text_;
  const std::uint32_t* ends_;
  std::uint32_t beyond_;
  std::size_t count_;
  std::size_t padded_;
  std::uint32_t* misfits_;
  Batch<std::uint32_t> cursors_;
  Batch<std::uint32_t> lengths_;
};

template <bool kWide>
std::size_t print_numbers(const std::uint32_t* highs, const std::uint32_t* lows, std::size_t count,
                          std::uint32_t width, std::uint32_t* digits, std::uint32_t* lengths) {
  const std::size_t padded = whole_vectors(count);
  Batch<std::uint32_t> high_tops;
  Batch<std::uint32_t> low_tops;
  for (std::size_t i = 0; i < padded; ++i) {
    low_tops[i] = lows[i] / kHalfGroupLimit;
    if constexpr (kWide) {
      high_tops[i] = highs[i] / kHalfGroupLimit;
    }
  }
  for (std::size_t i = 0; i < padded; i += kLanes) {
    const Vector low = hn::LoadU(kTag, lows + i);
    const Vector low_top = hn::LoadU(kTag, &low_tops[i]);
    const Vector third = to_four_digits(low_top);
    const Vector fourth = to_four_digits(low - low_top * all(kHalfGroupLimit));
    Vector high = hn::Zero(kTag);
    if constexpr (kWide) {
      high = hn::LoadU(kTag, highs + i);
      const Vector high_top = hn::LoadU(kTag, &high_tops[i]);
      hn::StoreInterleaved4(to_four_digits(high_top),
                            to_four_digits(high - high_top * all(kHalfGroupLimit)), third, fourth,
                            kTag, digits + 4 * i);
    } else {
      hn::StoreInterleaved2(third, fourth, kTag, digits + 2 * i);
    }
    hn::StoreU(printed_length<kWide>(high, low, all(width)), kTag, lengths + i);
  }
  std::uint32_t total = 0;
  for (std::size_t i = 0; i < count; ++i) {
    total += lengths[i];
  }
  return total;
}

}  // namespace

bool parse_fields_kernel(const Pattern& pattern, const Strings& strings, std::size_t begin,
                         std::size_t count, std::span<std::byte* const> numbers,
                         std::uint32_t* misfits) {
  BatchParser parser(strings, begin, count, misfits);
  const std::span<const PatternField> fields = pattern.fields;
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const PatternField& field = fields[index];
    std::size_t next_run = index + 1;
    std::uint32_t rest_of_run = 0;
    for (; next_run < fields.size() && fields[next_run].before.empty(); ++next_run) {
      rest_of_run += fields[next_run].width;
    }
    parser.expect(field.before);
    if (index > 0 && field.before.empty()) {
      parser.expect_digits(field.width);
    } else if (next_run == fields.size()) {
      parser.expect_digits_until_last(rest_of_run +
                                      static_cast<std::uint32_t>(pattern.suffix.size()));
    } else {
      parser.expect_run_but_last(rest_of_run);
    }
    if (field.wide) {
      parser.read_number<true>(field, numbers[index]);
    } else {
      parser.read_number<false>(field, numbers[index]);
    }
  }
  parser.expect(pattern.suffix);
  return parser.all_fit();
}

std::size_t print_field_kernel(const PatternField& field, const void* numbers, std::size_t count,
                               std::uint32_t* digits, std::uint32_t* lengths) {
  if (!field.wide) {
    return print_numbers<false>(nullptr, static_cast<const std::uint32_t*>(numbers), count,
                                field.width, digits, lengths);
  }
  Batch<std::uint32_t> highs;
  Batch<std::uint32_t> lows;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t number = static_cast<const std::uint64_t*>(numbers)[i];
    highs[i] = static_cast<std::uint32_t>(number / kGroupLimit);
    lows[i] = static_cast<std::uint32_t>(number) - highs[i] * kGroupLimit;
  }
  for (std::size_t i = count; i < whole_vectors(count); ++i) {
    highs[i] = lows[i] = 0;
  }
  return print_numbers<true>(highs.data(), lows.data(), count, field.width, digits, lengths);
}

}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(parse_fields_kernel);
HWY_EXPORT(print_field_kernel);

bool parse_fields(const Pattern& pattern, const Strings& strings, std::size_t begin,
                  std::size_t count, std::span<std::byte* const> numbers, std::uint32_t* misfits) {
  return HWY_DYNAMIC_DISPATCH(parse_fields_kernel)(pattern, strings, begin, count, numbers,
                                                   misfits);
}

std::size_t print_field(const PatternField& field, const void* numbers, std::size_t count,
                        std::uint32_t* digits, std::uint32_t* lengths) {
  return HWY_DYNAMIC_DISPATCH(print_field_kernel)(field, numbers, count, digits, lengths);
}

}  // namespace colstash::detail::strings
#endif
