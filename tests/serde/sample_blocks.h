// Builds blocks from values written as text or as vectors, and reads them back the same way.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "colstash/block.h"
#include "colstash/block_writer.h"
#include "colstash/error.h"
#include "serde/column/column_filling.h"

namespace colstash::test {

using Lines = std::vector<std::string>;
using BlockBytes = std::vector<std::byte>;

inline Field field(std::string name, Type type, bool nullable = false,
                   std::vector<Field> children = {}) {
  return {
      .name = std::move(name), .type = type, .nullable = nullable, .children = std::move(children)};
}

inline Schema table(std::vector<Field> columns, std::string record_name = "") {
  return {
      .type = Type::record, .children = std::move(columns), .record_name = std::move(record_name)};
}

void push_string(Column& column, std::string_view value);

/// Adds a number or a string, or a null, to a column whose validity is kept for every row.
template <class T>
void push(Column& column, const std::optional<T>& value) {
  detail::buffers_of(column).validity.push(static_cast<std::uint8_t>(value.has_value()));
  if constexpr (std::is_same_v<T, std::string>) {
    push_string(column, value.value_or(""));
  } else {
    detail::buffers_of(column).values.push(value.value_or(T{}));
  }
}

/// A block whose row `i` is what `fill(root, i)` adds.
Block make_block(const Schema& schema, std::size_t rows,
                 const std::function<void(Column&, std::size_t)>& fill, ChunkLimits limits = {});

/// A block of one column named "x".
template <class T>
Block block_of(Field type, const std::vector<std::optional<T>>& values, ChunkLimits limits = {}) {
  type.name = "x";
  type.nullable = true;
  return make_block(
      table({type}), values.size(),
      [&](Column& root, std::size_t row) { push(root.child(0), values[row]); }, limits);
}

template <class T>
Block block_of(Type type, const std::vector<std::optional<T>>& values, ChunkLimits limits = {}) {
  return block_of(field("x", type), values, limits);
}

/// Every bit of one row, as text.
std::string row_text(const Column& column, std::size_t row);
Lines read_lines(Scan scan);

BlockBytes bytes_of(const Block& block);
/// Adopts a block from a source that gives a few bytes at a time.
Block adopt(const BlockBytes& bytes, Memory memory = {});

struct FileRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  bool operator==(const FileRange& other) const = default;
};

struct FileTraffic {
  std::vector<FileRange> reads;
  std::vector<FileRange> hints;  ///< Of what will be read.
};

/// Opens a block as if it were a file named "sample.block", whose use is added to `traffic`.
Block open_as_file(BlockBytes bytes, FileTraffic* traffic = nullptr, Memory memory = {});

/// Whether `action` throws an Error that has this code, and each of `parts` in its message.
::testing::AssertionResult fails_with(ErrorCode code, const Lines& parts,
                                      const std::function<void()>& action);

}  // namespace colstash::test
