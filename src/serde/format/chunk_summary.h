// What the footer says about a chunk as a whole. The Outline of its nodes follows this.
#pragma once

#include <cstdint>
#include <vector>

#include "serde/encodings/bytes.h"

namespace colstash::detail {

struct ChunkSummary {
  /// The dictionaries that the chunk needs, those inside other dictionaries included.
  std::vector<std::uint64_t> dictionaries;
  /// If the records are a union, the rows of each alternative. It may stop short of the last.
  std::vector<std::uint64_t> alternative_rows;

  void add_alternative_rows(std::vector<std::uint64_t>& totals) const;

  void write(Buffer& out) const;
  static ChunkSummary read(ByteReader& reader);
};

/// Whether more than one alternative has rows.
bool is_mixed(const std::vector<std::uint64_t>& alternative_rows);

}  // namespace colstash::detail
