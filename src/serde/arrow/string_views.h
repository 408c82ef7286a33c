// Arrow's string_view and binary_view, to and from offsets and bytes.
#pragma once

#include <cstdint>

#include "colstash/column.h"
#include "serde/arrow/array_view.h"

namespace colstash::detail {

/// The total size of the strings in `rows` that are not null.
std::uint64_t viewed_bytes(const ArrayView& array, Range rows);

/// Copies those strings, checking each view, to `bytes + offsets[0]`, and writes where each ends
/// after `offsets[0]`. `bytes` is a Buffer's, and has room for viewed_bytes() more.
void copy_viewed_strings(const ArrayView& array, Range rows, std::uint32_t* offsets,
                         std::byte* bytes);

/// Views of a column's strings, into one data buffer which is the column's own.
Buffer make_views(const Column& column);

}  // namespace colstash::detail
