// The parts of drop_nulls() and spread_values() that SIMD does.
#pragma once

#include <cstddef>

#include "serde/column/nulls.h"

namespace colstash::detail {

/// The first `rows` rows, of which `valid` have a value.
struct FirstRows {
  std::size_t rows;
  std::size_t valid;
};

/// Drops nulls from the first row on, as far as it can, and returns what it has done.
FirstRows pack_first_rows(const void* values, std::size_t width, Validity validity, void* packed);

/// Spreads values from the last row backwards, as far as it can, and returns what is left to do.
FirstRows spread_last_rows(void* values, std::size_t width, Validity validity, std::size_t valid);

}  // namespace colstash::detail
