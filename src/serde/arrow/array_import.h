// Copying rows of an Arrow array into a Column.
#pragma once

#include <cstddef>

#include "colstash/column.h"
#include "serde/arrow/array_view.h"

namespace colstash::detail {

/// Adds `rows` of `array` after the `at` rows in the buffers of `column`, validating what it reads.
/// It seals nothing, and of a dictionary it copies only the indices. Throws limit_exceeded rather
/// than let an offset pass limits::kValueSize.
void import_rows(const ArrayView& array, Range rows, Column& column, std::size_t at);

}  // namespace colstash::detail
