// Converts between a template's strings and its numbers, with the best SIMD that the CPU has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "serde/encodings/strings.h"
#include "serde/encodings/strings/pattern.h"

namespace colstash::detail::strings {

/// Values that one call takes, at most.
inline constexpr std::size_t kDigitBatch = 512;

/// Where parse_fields() writes. Buffer::kPadding bytes past each field's numbers may be
/// overwritten, and the other two have room for kDigitBatch.
struct ParsedBatch {
  std::span<std::byte* const> fields;  ///< The numbers of each, as its type.
  std::uint32_t* misfits;              ///< Zero for just the strings that their numbers print as.
  std::uint32_t* tails;                ///< Where each begins in the text, if the pattern has them.
};

/// Parses `count` strings from `begin`. Returns whether all fit, and may then leave `misfits`
/// unset.
bool parse_fields(const Pattern& pattern, const Strings& strings, std::size_t begin,
                  std::size_t count, const ParsedBatch& out);

/// A batch of one field as text. Each number has `stride` bytes, and its text is the last of them.
struct Printed {
  std::size_t size = 0;  ///< Of all the texts.
  std::uint32_t stride = 0;
  /// That of every text, if they are known to be alike. The `lengths` are then not written.
  std::optional<std::uint32_t> length{};
  /// Padding that comes before every text, and that only `size` counts. At most kGroupDigits.
  std::uint32_t zeros = 0;
};

/// Not for words. A fraction gets field.most_digits() digits of its number, and no lengths. Both
/// outputs have room for `count` rounded up to a multiple of 16, and Buffer::kPadding readable
/// bytes follow `numbers`.
Printed print_field(const PatternField& field, const void* numbers, std::size_t count,
                    std::uint32_t* digits, std::uint32_t* lengths);

}  // namespace colstash::detail::strings
