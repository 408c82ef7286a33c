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

/// Parses `count` strings from `begin`, and writes the numbers of each field, as its type, to the
/// matching pointer of `numbers`. Returns whether every string is what its numbers print as; if
/// not, `misfits` is zero for just those that are. Buffer::kPadding bytes past each output may be
/// overwritten.
bool parse_fields(const Pattern& pattern, const Strings& strings, std::size_t begin,
                  std::size_t count, std::span<std::byte* const> numbers, std::uint32_t* misfits);

/// Writes field.most_digits() digits for each number, and to `lengths` how many of the last of
/// them it prints as. Returns the sum of those. Both outputs have room for `count` rounded up to a
/// multiple of 16, and Buffer::kPadding readable bytes follow `numbers`.
std::size_t print_field(const PatternField& field, const void* numbers, std::size_t count,
                        std::uint32_t* digits, std::uint32_t* lengths);

}  // namespace colstash::detail::strings
