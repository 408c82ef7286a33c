#include "serde/encodings/strings/join_kernels.h"

#include <algorithm>
#include <bit>

#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/join_kernels.cc"
#include <hwy/foreach_target.h>

#include "serde/encodings/strings/digit_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

__extension__ using Uint128 = unsigned __int128;

// Divides numbers whose top bit is clear, by multiplying (Granlund and Montgomery, PLDI 1994).
template <class Number, class Product>
class Divider {
 public:
  explicit Divider(std::uint64_t divisor)
      : shift_(static_cast<unsigned>(std::bit_width(divisor - 1)) - 1),
        factor_(static_cast<Number>((Product{1} << (kBits + shift_)) / divisor + 1)) {}

  Number operator()(Number number) const {
    return static_cast<Number>(Product{number} * factor_ >> kBits) >> shift_;
  }

 private:
  static constexpr unsigned kBits = 8 * sizeof(Number);

  unsigned shift_;
  Number factor_;
};

// Calls `visit` with `numbers` as their own type.
template <class Visit>
HWY_INLINE void as_type(NumberType type, std::byte* numbers, Visit visit) {
  if (type.width == kUint64.width) {
    visit(reinterpret_cast<std::uint64_t*>(numbers));
  } else {
    visit(reinterpret_cast<std::uint32_t*>(numbers));
  }
}

// Moves the lowest digit of each number to `field`.
template <class Number, class Divide, class Field>
void take_digit(Number* HWY_RESTRICT numbers, std::size_t count, const Place place, Divide divide,
                Field* HWY_RESTRICT field) {
  const auto radix = static_cast<Field>(place.radix);
  const auto least = static_cast<Field>(place.least);
  for (std::size_t i = 0; i < count; ++i) {
    const Number rest = divide(numbers[i]);
    field[i] = static_cast<Field>(numbers[i]) - static_cast<Field>(rest) * radix + least;
    numbers[i] = rest;
  }
}

template <class From, class To>
void convert(const From* HWY_RESTRICT from, std::size_t count, std::uint64_t added,
             To* HWY_RESTRICT to) {
  for (std::size_t i = 0; i < count; ++i) {
    to[i] = static_cast<To>(from[i]) + static_cast<To>(added);
  }
}

class Splitter {
 public:
  Splitter(const Pattern& pattern, const Join& join, std::size_t count,
           std::span<std::byte* const> fields)
      : pattern_(pattern), places_(join.places), count_(count), fields_(fields) {}

  // Numbers move to narrow lanes as soon as what is left of them fits.
  template <class Number>
  void split(Number* numbers) {
    constexpr std::uint64_t kNarrowLimit = std::uint64_t{1} << 31;
    Number highest = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      highest |= numbers[i];
    }
    const auto is_wide = [](const Place& place) { return place.radix >= kNarrowLimit; };
    while (places_.size() > 1 &&
           (highest >= kNarrowLimit || std::ranges::any_of(places_.subspan(1), is_wide))) {
      highest = static_cast<Number>(highest / places_.back().radix);
      take_lowest<Divider<std::uint64_t, Uint128>>(numbers);
    }
    if (places_.size() == 1) {
      take_top(numbers);
      return;
    }
    Batch<std::uint32_t> narrow;
    convert(numbers, count_, 0, narrow.data());
    while (places_.size() > 1) {
      take_lowest<Divider<std::uint32_t, std::uint64_t>>(narrow.data());
    }
    take_top(narrow.data());
  }

 private:
  template <class Divide, class Number>
  void take_lowest(Number* numbers) {
    const Place& place = places_.back();
    as_type(pattern_.fields[place.field].type(), fields_[place.field], [&](auto* field) {
      if (std::has_single_bit(place.radix)) {
        // A radix is less than its join's product, so the shift is less than a number's width.
        const int shift = std::countr_zero(place.radix);
        take_digit(
            numbers, count_, place, [shift](Number number) { return number >> shift; }, field);
      } else {
        const Divide divide(place.radix);
        take_digit(
            numbers, count_, place,
            [divide](Number number) { return static_cast<Number>(divide(number)); }, field);
      }
    });
    places_ = places_.first(places_.size() - 1);
  }

  template <class Number>
  void take_top(const Number* numbers) {
    const Place place = places_.front();
    as_type(pattern_.fields[place.field].type(), fields_[place.field],
            [&](auto* field) { convert(numbers, count_, place.least, field); });
  }

  const Pattern& pattern_;
  std::span<const Place> places_;  // Those still in the numbers.
  std::size_t count_;
  std::span<std::byte* const> fields_;
};

void split_fields_kernel(const Pattern& pattern, const Join& join, std::byte* numbers,
                         std::size_t count, std::span<std::byte* const> fields) {
  as_type(join.type(), numbers,
          [&](auto* typed) { Splitter(pattern, join, count, fields).split(typed); });
}

// Returns zero unless a field is out of range.
template <class Field, class Number>
std::uint32_t add_digit(const Field* HWY_RESTRICT field, std::size_t count, const Place place,
                        Number* HWY_RESTRICT numbers, std::uint32_t* HWY_RESTRICT misfits) {
  const auto least = static_cast<Field>(place.least);
  const auto highest = static_cast<Field>(place.radix - 1);
  const auto radix = static_cast<Number>(place.radix);
  std::uint32_t any = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Field digit = field[i] - least;
    const std::uint32_t spills = digit > highest ? 1 : 0;
    numbers[i] = numbers[i] * radix + static_cast<Number>(digit);
    misfits[i] |= spills;
    any |= spills;
  }
  return any;
}

bool join_fields_kernel(const Pattern& pattern, const Join& join,
                        std::span<std::byte* const> fields, std::size_t count, std::byte* numbers,
                        std::uint32_t* misfits) {
  std::uint32_t any = 0;
  as_type(join.type(), numbers, [&](auto* typed) {
    std::fill_n(typed, count, 0);
    for (const Place& place : join.places) {
      as_type(pattern.fields[place.field].type(), fields[place.field],
              [&](const auto* field) { any |= add_digit(field, count, place, typed, misfits); });
    }
  });
  return any == 0;
}

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(join_fields_kernel);
HWY_EXPORT(split_fields_kernel);

bool join_fields(const Pattern& pattern, const Join& join, std::span<std::byte* const> fields,
                 std::size_t count, std::byte* numbers, std::uint32_t* misfits) {
  return HWY_DYNAMIC_DISPATCH(join_fields_kernel)(pattern, join, fields, count, numbers, misfits);
}

void split_fields(const Pattern& pattern, const Join& join, std::byte* numbers, std::size_t count,
                  std::span<std::byte* const> fields) {
  HWY_DYNAMIC_DISPATCH(split_fields_kernel)(pattern, join, numbers, count, fields);
}

}  // namespace colstash::detail::strings
#endif
