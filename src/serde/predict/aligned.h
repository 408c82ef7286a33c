// Streams hold no nulls, so one row has different positions in the streams of two columns.
#pragma once

#include <memory>

#include "serde/encodings/numbers/encoding.h"

namespace colstash::detail::predict {

/// A byte for each row: 1 where a stream has a value for it, and otherwise 0. Null if it has a
/// value for every row.
using SharedValidity = std::shared_ptr<const Buffer>;

/// Reads `source` at the positions of another stream, of `shape.count` values. A row that is null
/// in the source gives 0.
std::unique_ptr<NumberDecoder> align(std::unique_ptr<NumberDecoder> source,
                                     SharedValidity source_rows, SharedValidity target_rows,
                                     numbers::Shape shape, Reservation* scratch);

}  // namespace colstash::detail::predict
