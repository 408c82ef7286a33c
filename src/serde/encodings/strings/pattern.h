// A template: constant text around fields, each of which prints a number.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "serde/encodings/numbers.h"

namespace colstash::detail::strings {

/// Digits are converted in groups of this many.
inline constexpr std::uint32_t kGroupDigits = 8;
inline constexpr std::uint32_t kGroupLimit = 100'000'000;

/// Permanent.
enum class Notation : std::uint8_t {
  decimal,
  lower_hex,
  upper_hex,
  /// A point and `scale` digits, less any zeros at the end beyond `width`. No digits, no point.
  fraction,
  /// One of `words`.
  word,
};

constexpr bool is_hex(Notation notation) {
  return notation == Notation::lower_hex || notation == Notation::upper_hex;
}

/// `base` to the power of `exponent`, which must fit.
constexpr std::uint64_t power(std::uint64_t base, std::size_t exponent) {
  std::uint64_t result = 1;
  for (; exponent > 0; --exponent) {
    result *= base;
  }
  return result;
}

/// A number, and the text before it. A run of digits too long for one is cut into several fields:
/// all but the first have no text before them, and are exact.
struct PatternField {
  static constexpr std::size_t kMaxWords = 16;
  static constexpr std::size_t kLongestWord = 16;

  std::string before;
  std::uint32_t width = 1;  ///< Shorter numbers are padded with zeros.
  bool wide = false;        ///< Up to two groups of digits, rather than one.
  Notation notation = Notation::decimal;
  std::uint32_t scale = 0;  ///< Under most_digits(), which leaves room for the point.
  std::vector<std::string> words{};
  /// Parsing takes just `width` digits, even if more follow. Printing has no use for this, so it
  /// is not stored.
  bool exact = false;

  std::uint32_t most_digits() const { return wide ? 2 * kGroupDigits : kGroupDigits; }
  NumberType type() const { return wide ? kUint64 : kUint32; }
  /// The highest number that the field can print.
  std::uint64_t highest() const;
  bool operator==(const PatternField&) const = default;
};

/// A field as one digit of a larger number. It holds `radix` numbers, from `least` upwards.
struct Place {
  std::size_t field;
  std::uint64_t least;
  std::uint64_t radix;  ///< At least 2.

  bool operator==(const Place&) const = default;
};

/// Fields that are stored as one number, as those of a timestamp are.
struct Join {
  static constexpr std::uint64_t kMaxProduct = std::uint64_t{1} << 63;

  std::vector<Place> places;  ///< Two or more, the most significant first.

  /// Of the radices.
  std::uint64_t product() const;
  NumberType type() const { return product() > std::uint64_t{1} << 32 ? kUint64 : kUint32; }
  bool operator==(const Join&) const = default;
};

struct Pattern {
  static constexpr std::size_t kMaxFields = 32;
  static constexpr std::size_t kMaxText = 256;

  std::vector<PatternField> fields;  ///< At least one.
  std::string suffix;
  std::vector<Join> joins{};  ///< No field is in two places.
  bool has_tail = false;      ///< Any text may follow the suffix.

  /// Bytes of constant text.
  std::size_t text_size() const;
  /// The fields in no join. There is a stream of numbers for each join, and then for each of these.
  std::vector<std::size_t> lone_fields() const;
  /// Whether a value is constant text around one decimal number.
  bool is_simple() const {
    return fields.size() == 1 && fields.front().notation == Notation::decimal && !has_tail;
  }
  bool operator==(const Pattern&) const = default;
};

void write_pattern(const Pattern& pattern, Buffer& out);
Pattern read_pattern(ByteReader& payload);

}  // namespace colstash::detail::strings
