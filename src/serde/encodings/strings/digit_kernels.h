// Converts between a template's strings and its numbers, with the best SIMD that the CPU has.
#pragma once

#include <cstddef>
#include <cstdint>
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

/// For a field that is not a word, writes field.most_digits() digits for each number, and to
/// `lengths` how many of the last of them it prints as. Returns the sum of those. A fraction gets
/// the digits of its decimal number. Both outputs have room for `count` rounded up to a multiple of
/// 16, and Buffer::kPadding readable bytes follow `numbers`.
std::size_t print_field(const PatternField& field, const void* numbers, std::size_t count,
                        std::uint32_t* digits, std::uint32_t* lengths);

}  // namespace colstash::detail::strings
