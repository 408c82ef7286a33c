// The bounds of a dictionary column.
#pragma once

#include "colstash/column.h"
#include "serde/format/outline.h"

namespace colstash::detail {

/// Bounds the entries that the rows of `column` use, if they have an order and none is null. The
/// column must have a row that is not null.
void set_entry_bounds(const Column& column, Reservation* scratch, ColumnSummary& summary);

}  // namespace colstash::detail
