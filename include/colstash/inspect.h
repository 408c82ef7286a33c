// How a block is stored, for tools.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "colstash/block.h"
#include "colstash/export.h"
#include "colstash/scalar.h"

namespace colstash {

/// The version of the block format that this library writes, and the newest that it reads.
inline constexpr std::uint32_t kFormatVersion = 2;

/// One field of one chunk.
struct ColumnInfo {
  std::string name;
  std::string type;
  std::string encoding;       ///< The cascade of its own values; empty if it has none.
  std::string null_encoding;  ///< That of its null mask; empty if it has none.
  std::uint64_t values = 0;   ///< Nulls included.
  std::uint64_t nulls = 0;
  std::uint64_t bytes = 0;        ///< As stored, children included.
  std::uint64_t plain_bytes = 0;  ///< As Arrow would hold it, children included.
  Scalar low;  ///< Null if there is no bound. A string bound need not be a value.
  Scalar high;
  std::vector<ColumnInfo> children;
};

struct ChunkInfo {
  std::uint64_t rows = 0;
  std::uint64_t offset = 0;  ///< In the block's file.
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;
  /// Those of table_schema(). A dictionary's entries are counted in the first chunk that uses them.
  std::vector<ColumnInfo> columns;
};

/// The format version that the block was written in.
COLSTASH_API std::uint32_t format_version(const Block& block);

/// Reads one chunk and describes it.
COLSTASH_API ChunkInfo inspect_chunk(const Block& block, std::size_t chunk);

}  // namespace colstash
