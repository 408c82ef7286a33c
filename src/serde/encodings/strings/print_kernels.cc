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

// The products and shifts divide by 100 and by 10, exactly for numbers this small.
HWY_INLINE Vector to_four_digits(Vector number) {
  const Vector hundreds = hn::ShiftRight<19>(number * all(5243));
  const Vector pairs = hn::ShiftLeft<16>(number) - hundreds * all((100 << 16) - 1);
  const Vector tens = hn::ShiftRight<10>(pairs * all(103)) & all(0x000F000F);
  return (hn::ShiftLeft<8>(pairs) - tens * all((10 << 8) - 1)) | all(0x30303030);
}

template <bool kWide>
void write_digits(const std::uint32_t* highs, const std::uint32_t* lows, std::size_t count,
                  std::uint32_t* digits) {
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
    if constexpr (kWide) {
      const Vector high = hn::LoadU(kTag, highs + i);
      const Vector high_top = hn::LoadU(kTag, &high_tops[i]);
      hn::StoreInterleaved4(to_four_digits(high_top),
                            to_four_digits(high - high_top * all(kHalfGroupLimit)), third, fourth,
                            kTag, digits + 4 * i);
    } else {
      hn::StoreInterleaved2(third, fourth, kTag, digits + 2 * i);
    }
  }
}

void write_short_digits(const std::uint32_t* numbers, std::size_t count, std::uint32_t* digits) {
  for (std::size_t i = 0; i < count; i += kLanes) {
    hn::StoreU(to_four_digits(hn::LoadU(kTag, numbers + i)), kTag, digits + i);
  }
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

Printed print_field_kernel(const PatternField& field, const void* numbers, std::size_t count,
                           std::uint32_t* digits, std::uint32_t* lengths) {
  if (is_hex(field.notation)) {
    return field.wide ? print_hex(field, static_cast<const std::uint64_t*>(numbers), count, digits,
                                  lengths)
                      : print_hex(field, static_cast<const std::uint32_t*>(numbers), count, digits,
                                  lengths);
  }
  if (!field.wide) {
    const auto* lows = static_cast<const std::uint32_t*>(numbers);
    if (field.notation == Notation::fraction) {
      write_digits<false>(nullptr, lows, count, digits);
      return {.stride = kGroupDigits};
    }
    const Extremes extremes = extremes_of(lows, count);
    Printed printed = write_lengths<false>(lows, extremes, lows, count, field.width, lengths);
    if (extremes.most < kHalfGroupLimit && field.width <= kGroupDigits / 2) {
      write_short_digits(lows, count, digits);
      printed.stride = kGroupDigits / 2;
    } else {
      write_digits<false>(nullptr, lows, count, digits);
    }
    return printed;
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
  write_digits<true>(highs.data(), lows.data(), count, digits);
  if (field.notation == Notation::fraction) {
    return {.stride = 2 * kGroupDigits};
  }
  return write_lengths<true>(highs.data(), extremes_of(highs.data(), count), lows.data(), count,
                             field.width, lengths);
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
