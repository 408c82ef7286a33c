// What the footer says about a chunk, so that it need not be read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "serde/encodings/numbers.h"
#include "serde/encodings/strings.h"

namespace colstash::detail {

/// The nulls and bounds of one column of one chunk.
struct ColumnSummary {
  std::uint64_t nulls = 0;
  /// A string, or a number's key in as many little-endian bytes as the number has.
  std::optional<std::string> low{};
  std::optional<std::string> high{};

  void set_keys(const KeyRange& keys, NumberType type);
  std::optional<KeyRange> keys(NumberType type) const;
};

struct ChunkSummary {
  /// The dictionaries that the chunk needs, those inside other dictionaries included.
  std::vector<std::uint64_t> dictionaries;
  /// If the records are a union, the rows of each alternative. It may stop short of the last.
  std::vector<std::uint64_t> alternative_rows;
  /// One for each column of the table_schema().
  std::vector<ColumnSummary> columns;

  void add_alternative_rows(std::vector<std::uint64_t>& totals) const;

  void write(Buffer& out) const;
  static ChunkSummary read(ByteReader& reader);
};

/// Whether more than one alternative has rows.
bool is_mixed(const std::vector<std::uint64_t>& alternative_rows);

}  // namespace colstash::detail
