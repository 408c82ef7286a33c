// Some rows of a column, without copying their values.
#pragma once

#include <cstddef>

#include "colstash/column.h"

namespace colstash::detail {

/// Replaces the rows of `out`, which has the type of `source`, and leaves it sealed. Its values are
/// lent by `source`, which must outlive them. Column::string() cannot read text that is lent, so
/// text is copied unless `lend_text`.
void slice_rows(const Column& source, std::size_t begin, std::size_t count, bool lend_text,
                Column& out);

}  // namespace colstash::detail
