// Converts between the fields of a join and its numbers, with the best SIMD that the CPU has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "serde/encodings/strings/pattern.h"

namespace colstash::detail::strings {

// In both, `count` is at most kDigitBatch, `fields` has the numbers of every field of `pattern` as
// its type, and `numbers` are of the join's type.

/// Sets those `misfits` to one whose fields are out of range, and returns whether none is.
bool join_fields(const Pattern& pattern, const Join& join, std::span<std::byte* const> fields,
                 std::size_t count, std::byte* numbers, std::uint32_t* misfits);

/// The `numbers` are under the join's product, and are overwritten.
void split_fields(const Pattern& pattern, const Join& join, std::byte* numbers, std::size_t count,
                  std::span<std::byte* const> fields);

}  // namespace colstash::detail::strings
