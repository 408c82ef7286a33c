// Prints a template's numbers as digits.
#include <algorithm>
#include <bit>
#include <numeric>

#include "serde/encodings/simd_targets.h"
#include "serde/encodings/strings/digit_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/print_kernels.cc"
#include <hwy/foreach_target.h>

#include "serde/encodings/strings/digit_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

// Compilers vectorise the loops that write digits, in lanes of 16 bits.

// Given a constant that it can see, GCC multiplies by shifting, which takes more steps.
HWY_INLINE std::uint16_t factor(std::uint16_t value) {
  return static_cast<std::uint16_t>(opaque(value));
}

HWY_INLINE std::uint16_t high_half(std::uint16_t left, std::uint16_t right) {
  return static_cast<std::uint16_t>(std::uint32_t{left} * right >> 16);
}

// The products and shifts here and below divide exactly, for numbers this small.
class TwoDigits {
 public:
  HWY_INLINE TwoDigits() : tenth_(factor(6554)), carry_(factor((10 << 8) - 1)) {}

  HWY_INLINE void write(std::uint16_t number, char* out) const {
    const std::uint16_t tens = high_half(number, tenth_);
    store(out, static_cast<std::uint16_t>((number << 8) - tens * carry_ + 0x3030));
  }

 private:
  std::uint16_t tenth_;
  std::uint16_t carry_;
};

void write_two_digits(const std::uint32_t* HWY_RESTRICT numbers, std::size_t count,
                      char* HWY_RESTRICT out) {
  const TwoDigits digits;
  for (std::size_t i = 0; i < count; ++i) {
    digits.write(static_cast<std::uint16_t>(numbers[i]), out + 2 * i);
  }
}

// `numbers` are `count` of Number.
template <class Number>
void write_four_digits(const void* HWY_RESTRICT numbers, std::size_t count,
                       char* HWY_RESTRICT out) {
  const TwoDigits digits;
  const std::uint16_t hundredth = factor(5243);
  const std::uint16_t hundred = factor(100);
  for (std::size_t i = 0; i < count; ++i) {
    const auto number = static_cast<std::uint16_t>(
        load<Number>(static_cast<const char*>(numbers) + i * sizeof(Number)));
    const std::uint16_t hundreds = high_half(number, hundredth) >> 3;
    digits.write(hundreds, out + 4 * i);
    digits.write(static_cast<std::uint16_t>(number - hundreds * hundred), out + 4 * i + 2);
  }
}

void write_eight_digits(const std::uint32_t* groups, std::size_t count, char* out) {
  std::array<std::uint32_t, 2 * kDigitBatch> halves;
  const auto carry = static_cast<std::uint32_t>(opaque((kHalfGroupLimit << 16) - 1));
  for (std::size_t i = 0; i < count; ++i) {
    halves[i] = (groups[i] << 16) - groups[i] / kHalfGroupLimit * carry;
  }
  write_four_digits<std::uint16_t>(halves.data(), 2 * count, out);
}

struct Extremes {
  std::uint32_t least;
  std::uint32_t most;
};

Extremes extremes_of(const std::uint32_t* groups, std::size_t count) {
  std::uint32_t least = kGroupLimit;
  std::uint32_t most = 0;
  for (std::size_t i = 0; i < count; ++i) {
    least = std::min(least, groups[i]);
    most = std::max(most, groups[i]);
  }
  return {least, most};
}

// `leading` are the numbers' first groups, which have those `extremes`.
template <bool kWide>
Printed write_lengths(const std::uint32_t* leading, Extremes extremes, const std::uint32_t* lows,
                      std::size_t count, std::uint32_t width, std::uint32_t* lengths) {
  constexpr std::uint32_t kStride = kWide ? 2 * kGroupDigits : kGroupDigits;
  // Numbers that lie close together are usually all as long.
  const auto [least, most] = extremes;
  const Vector length = printed_length<kWide>(all(most), all(most), all(width));
  const bool even =
      (!kWide || least > 0) &&
      hn::AllTrue(kTag, length == printed_length<kWide>(all(least), all(least), all(width)));
  if (even) {
    return {count * hn::GetLane(length), kStride, hn::GetLane(length)};
  }
  for (std::size_t i = 0; i < count; i += kLanes) {
    hn::StoreU(
        printed_length<kWide>(hn::LoadU(kTag, leading + i), hn::LoadU(kTag, lows + i), all(width)),
        kTag, lengths + i);
  }
  return {std::accumulate(lengths, lengths + count, std::uint32_t{0}), kStride};
}

// Each byte becomes two digits, and the bytes of a number come highest first.
template <class Number>
void write_hex_digits(const Number* numbers, std::size_t count, Notation notation,
                      std::uint32_t* digits) {
  const char* letters = notation == Notation::lower_hex ? "0123456789abcdef" : "0123456789ABCDEF";
  auto* out = reinterpret_cast<std::uint8_t*>(digits);
#if HWY_TARGET == HWY_SCALAR
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t left = 2 * sizeof(Number); left > 0; --left) {
      *out++ = static_cast<std::uint8_t>(letters[numbers[i] >> 4 * (left - 1) & 15]);
    }
  }
#else
  const hn::CappedTag<std::uint8_t, 32> bytes;
  const hn::Repartition<Number, decltype(bytes)> lanes;
  HWY_ALIGN std::array<std::uint8_t, 32> table;
  HWY_ALIGN std::array<std::uint8_t, 32> reversal;
  for (std::size_t i = 0; i < table.size(); ++i) {
    table[i] = static_cast<std::uint8_t>(letters[i % 16]);
    reversal[i] = static_cast<std::uint8_t>(i % 16 ^ (sizeof(Number) - 1));
  }
  const auto letter_of = hn::LoadU(bytes, table.data());
  const auto order = hn::LoadU(bytes, reversal.data());
  for (std::size_t i = 0; i < count; i += hn::Lanes(lanes)) {
    const auto both =
        hn::TableLookupBytes(hn::BitCast(bytes, hn::LoadU(lanes, numbers + i)), order);
    hn::StoreInterleaved2(hn::TableLookupBytes(letter_of, hn::ShiftRight<4>(both)),
                          hn::TableLookupBytes(letter_of, both & hn::Set(bytes, 15)), bytes,
                          out + 2 * sizeof(Number) * i);
  }
#endif
}

template <class Number>
Printed print_hex(const PatternField& field, const Number* numbers, std::size_t count,
                  std::uint32_t* digits, std::uint32_t* lengths) {
  write_hex_digits(numbers, count, field.notation, digits);
  const auto length_of = [width = field.width](Number number) {
    return std::max(width, (static_cast<std::uint32_t>(std::bit_width(number | 1U)) + 3) / 4);
  };
  Number any = 0;
  for (std::size_t i = 0; i < count; ++i) {
    any |= numbers[i];
  }
  if (length_of(any) == field.width) {
    return {count * field.width, field.most_digits(), field.width};
  }
  for (std::size_t i = 0; i < count; ++i) {
    lengths[i] = length_of(numbers[i]);
  }
  return {std::accumulate(lengths, lengths + count, std::uint32_t{0}), field.most_digits()};
}

Printed print_narrow(const PatternField& field, const std::uint32_t* numbers, std::size_t count,
                     char* digits, std::uint32_t* lengths) {
  if (field.notation == Notation::fraction) {
    write_eight_digits(numbers, count, digits);
    return {.stride = kGroupDigits};
  }
  const Extremes extremes = extremes_of(numbers, count);
  Printed printed = write_lengths<false>(numbers, extremes, numbers, count, field.width, lengths);
  if (extremes.most < 100 && field.width <= 2) {
    write_two_digits(numbers, count, digits);
    printed.stride = 2;
  } else if (extremes.most < kHalfGroupLimit && field.width <= 4) {
    write_four_digits<std::uint32_t>(numbers, count, digits);
    printed.stride = 4;
  } else {
    write_eight_digits(numbers, count, digits);
  }
  return printed;
}

Printed print_wide(const PatternField& field, const std::uint64_t* numbers, std::size_t count,
                   char* digits, std::uint32_t* lengths) {
  Batch<std::uint32_t> lows;
  std::uint64_t any = 0;
  for (std::size_t i = 0; i < count; ++i) {
    any |= numbers[i];
    lows[i] = static_cast<std::uint32_t>(numbers[i]);
  }
  // Identifiers are often padded far beyond their numbers.
  if (any < kGroupLimit && field.notation == Notation::decimal && field.width >= kGroupDigits) {
    write_eight_digits(lows.data(), count, digits);
    return {count * field.width, kGroupDigits, kGroupDigits, field.width - kGroupDigits};
  }
  Batch<std::uint32_t> highs;
  std::array<std::uint32_t, 2 * kDigitBatch> groups;
  for (std::size_t i = 0; i < count; ++i) {
    groups[2 * i] = highs[i] = static_cast<std::uint32_t>(numbers[i] / kGroupLimit);
    groups[2 * i + 1] = lows[i] -= highs[i] * kGroupLimit;
  }
  for (std::size_t i = count; i < whole_vectors(count); ++i) {
    highs[i] = lows[i] = 0;
  }
  write_eight_digits(groups.data(), 2 * count, digits);
  if (field.notation == Notation::fraction) {
    return {.stride = 2 * kGroupDigits};
  }
  return write_lengths<true>(highs.data(), extremes_of(highs.data(), count), lows.data(), count,
                             field.width, lengths);
}

Printed print_field_kernel(const PatternField& field, const void* numbers, std::size_t count,
                           std::uint32_t* digits, std::uint32_t* lengths) {
  const auto* wide = static_cast<const std::uint64_t*>(numbers);
  const auto* narrow = static_cast<const std::uint32_t*>(numbers);
  if (is_hex(field.notation)) {
    return field.wide ? print_hex(field, wide, count, digits, lengths)
                      : print_hex(field, narrow, count, digits, lengths);
  }
  char* text = reinterpret_cast<char*>(digits);
  return field.wide ? print_wide(field, wide, count, text, lengths)
                    : print_narrow(field, narrow, count, text, lengths);
}

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(print_field_kernel);

Printed print_field(const PatternField& field, const void* numbers, std::size_t count,
                    std::uint32_t* digits, std::uint32_t* lengths) {
  return HWY_DYNAMIC_DISPATCH(print_field_kernel)(field, numbers, count, digits, lengths);
}

}  // namespace colstash::detail::strings
#endif
