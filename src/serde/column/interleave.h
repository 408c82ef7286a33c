// Makes one column from rows of several, in any order.
#pragma once

#include <cstdint>
#include <span>

#include "colstash/column.h"

namespace colstash::detail {

struct Pick {
  std::uint32_t source = 0;
  std::uint32_t row = 0;
};

/// Replaces the rows of `out`, which has the type of the sources, and leaves it sealed. Returns
/// false if these rows cannot share a column, because they pass its offsets or their dictionaries
/// cannot be merged. That is never so of one row.
[[nodiscard]] bool interleave(std::span<const Column* const> sources, std::span<const Pick> picks,
                              Column& out);

}  // namespace colstash::detail
