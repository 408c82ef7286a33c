// How many rows of an Arrow array fit in a chunk.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serde/arrow/array_view.h"

namespace colstash::detail {

/// The most rows, from the start of `rows`, that a Column holds in `room` bytes, dictionaries
/// aside. Every element counts for at least a byte, so no offset grows by more than `room`.
std::size_t rows_that_fit(const ArrayView& array, Range rows, std::uint64_t room);

}  // namespace colstash::detail
