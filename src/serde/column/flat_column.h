// A column's buffers one after another, for a scratch file. This is no part of the stored format.
#pragma once

#include <cstdint>

#include "colstash/column.h"
#include "serde/encodings/bytes.h"

namespace colstash::detail {

/// The bytes of its buffers and its children's, lent values included.
std::uint64_t flat_bytes(const Column& column);

/// Appends a column that has no dictionaries.
void write_flat(const Column& column, Buffer& out);

/// Fills a new column of the same type from bytes that are trusted. Its values and text are lent by
/// them, and are not aligned: it is fit only to be copied from.
void read_flat(ByteReader& reader, Column& out);

}  // namespace colstash::detail
