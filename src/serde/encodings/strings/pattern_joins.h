// Finds the fields that are best stored as one number.
#pragma once

#include <span>
#include <vector>

#include "serde/encodings/strings/pattern_walk.h"

namespace colstash::detail::strings {

/// The fields of each date and time in `drafts`, in order of significance, by what the voters
/// `rows` hold. Some may be constant, and the product of their radices may be too large.
std::vector<Join> find_times(std::span<const Draft> drafts, Rows rows);

/// Narrows the first place of `join` as far as its product requires. False if that is too tight.
bool fit_product(Join& join, std::span<const Draft> drafts, Rows rows);

/// Adds joins of other neighbours, such as the bytes of an address, where that saves bits.
void join_neighbours(std::span<const Draft> drafts, Rows rows, std::vector<Join>& joins);

PerRow<std::uint64_t> joined_numbers(const Join& join, std::span<const Draft> drafts, Rows rows);

}  // namespace colstash::detail::strings
