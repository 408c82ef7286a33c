// A template: constant text around decimal numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "serde/encodings/numbers.h"

namespace colstash::detail::strings {

/// Digits are converted in groups of this many.
inline constexpr std::uint32_t kGroupDigits = 8;
inline constexpr std::uint32_t kGroupLimit = 100'000'000;

/// A number, and the text before it. A run of digits too long for one is cut into several fields:
/// all but the first have no text before them, and exactly `width` digits.
struct PatternField {
  std::string before;
  std::uint32_t width = 1;  ///< Shorter numbers are padded with zeros.
  bool wide = false;        ///< Up to two groups of digits, rather than one.

  std::uint32_t most_digits() const { return wide ? 2 * kGroupDigits : kGroupDigits; }
  NumberType type() const { return wide ? kUint64 : kUint32; }
  bool operator==(const PatternField&) const = default;
};

struct Pattern {
  static constexpr std::size_t kMaxFields = 8;
  static constexpr std::size_t kMaxText = 256;

  std::vector<PatternField> fields;  ///< At least one.
  std::string suffix;

  /// Bytes of constant text.
  std::size_t text_size() const;
  bool operator==(const Pattern&) const = default;
};

/// The pattern that most of `examples` follow, if there is one.
std::optional<Pattern> infer_pattern(std::span<const std::string_view> examples);

void write_pattern(const Pattern& pattern, Buffer& out);
Pattern read_pattern(ByteReader& payload);

}  // namespace colstash::detail::strings
