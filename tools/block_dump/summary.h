// Totals over the blocks and chunks of a source.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "colstash/inspect.h"
#include "source.h"

namespace block_dump {

/// One field, over one chunk or many. It points into a schema, which must outlive it.
struct ColumnTotals {
  explicit ColumnTotals(const colstash::Field& described);

  void add(const colstash::ColumnInfo& chunk);

  const colstash::Field* field;
  std::map<std::string, std::uint64_t> encodings;  ///< And the chunks that use each.
  std::map<std::string, std::uint64_t> null_encodings;
  std::uint64_t values = 0;
  std::uint64_t nulls = 0;
  std::uint64_t bytes = 0;
  std::uint64_t plain_bytes = 0;
  /// Null if there are no values; unset if some of them have no bound.
  std::optional<colstash::Scalar> low{std::in_place};
  std::optional<colstash::Scalar> high{std::in_place};
  std::vector<ColumnTotals> children;
};

struct BlockSummary {
  std::string path;
  std::uint32_t format_version = 0;
  bool homogeneous = true;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::size_t chunks = 0;
};

/// What the blocks that can be opened say in their footers.
struct Summary {
  explicit Summary(Source& source);

  std::vector<BlockSummary> blocks;
  std::vector<colstash::RecordType> types;
  std::uint32_t format_version = colstash::kFormatVersion;  ///< The newest among the blocks.
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::size_t chunks = 0;
  std::size_t mixed_blocks = 0;
};

/// Describes the selected columns of a source that is open, holding one chunk at a time.
class Inspector {
 public:
  using ChunkVisitor =
      std::function<void(const std::string& path, std::size_t index,
                         const colstash::ChunkInfo& chunk, std::span<const ColumnTotals> columns)>;

  /// Throws UsageError if a column is unknown.
  Inspector(Source& source, const std::vector<std::string>& columns);

  /// Over all the chunks that can be read.
  std::vector<ColumnTotals> totals() const;
  void visit_chunks(const ChunkVisitor& visit) const;

 private:
  std::vector<ColumnTotals> no_totals() const;
  void add(std::vector<ColumnTotals>& totals, const colstash::ChunkInfo& chunk) const;
  void inspect(const std::function<void(const std::string& path, std::size_t index,
                                        const colstash::ChunkInfo& chunk)>& visit) const;

  Source& source_;
  colstash::Schema table_;
  std::vector<std::size_t> selected_;
};

}  // namespace block_dump
