// The steps that codecs share when they add a row to a column.
#pragma once

#include <cstddef>
#include <cstdint>

#include "colstash/column.h"
#include "colstash/export.h"
#include "colstash/limits.h"

namespace colstash::detail {

/// Adds a null row to a nullable column, and a placeholder row to each child that needs one.
COLSTASH_API void append_null(Column& column);
/// Called before the children of a nullable record are given a row that is not null.
COLSTASH_API void begin_valid_record(Column& column);

/// Throws ErrorCode::limit_exceeded if a string or list of `size`, after `start` bytes or elements
/// of others, takes its record past limits::kValueSize.
[[gnu::cold]] COLSTASH_API void check_large_value(const Column& column, std::size_t start,
                                                  std::size_t size);

/// Adds room for the offsets of `count` strings or lists, of at most `size` in all from `start`.
inline std::uint32_t* extend_offsets(Column& column, std::size_t count, std::size_t start,
                                     std::size_t size) {
  if (start + size > limits::kValueSize) [[unlikely]] {
    check_large_value(column, start, size);
  }
  Buffer& offsets = buffers_of(column).offsets;
  if (offsets.empty()) [[unlikely]] {
    offsets.push(std::uint32_t{0});
  }
  return offsets.extend<std::uint32_t>(count);
}

/// Adds the offset of a string or list of `size` that begins at `start`.
inline void append_offset(Column& column, std::size_t start, std::size_t size) {
  *extend_offsets(column, 1, start, size) = static_cast<std::uint32_t>(start + size);
}

/// Adds a list of `size` elements, and returns the column that they must then be added to.
inline Column& begin_list(Column& column, std::size_t size) {
  const auto offsets = column.offsets();
  append_offset(column, offsets.empty() ? 0 : offsets.back(), size);
  return column.child(0);
}

/// Adds a row to a union, and returns the column that its value must then be added to.
inline Column& begin_alternative(Column& column, std::size_t index) {
  buffers_of(column).values.push(static_cast<std::uint8_t>(index));
  return column.child(index);
}

/// Throw ErrorCode::invalid_argument and type_mismatch, with a message that names the column.
[[noreturn, gnu::cold]] COLSTASH_API void refuse_to_write(const Column& column,
                                                          std::string_view reason);
[[noreturn, gnu::cold]] COLSTASH_API void refuse_to_read(const Column& column,
                                                         std::string_view reason);

}  // namespace colstash::detail
