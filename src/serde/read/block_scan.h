// Scans of one block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>

#include "colstash/block.h"
#include "serde/read/batch_source.h"
#include "serde/read/repetitive_text.h"
#include "serde/read/shared_entries.h"

namespace colstash::detail {

/// What makes a scan of a whole block one part of a larger read.
struct ScanPart {
  /// Stands in for ScanOptions::dictionaries. It need last only until the scan is open.
  const ColumnNames* dictionaries = nullptr;
  /// The chunks to read. Unlike a slice, they are planned for as the whole block is.
  std::size_t begin_chunk = 0;
  std::size_t end_chunk = std::numeric_limits<std::size_t>::max();
  /// If there are any, the only rows to read: see ChunkCursor::keep_rows().
  std::span<const std::uint64_t> rows{};
  std::shared_ptr<SharedEntries> entries{};
};

std::unique_ptr<BatchSource> scan_block(const Block& block, const ScanOptions& options);
std::unique_ptr<BatchSource> scan_block(const Block& block, const ScanOptions& options,
                                        const ScanPart& part);
/// The same for a block of a dataset, which may have narrower types than `dataset`, or fewer
/// alternatives.
std::unique_ptr<BatchSource> scan_as_dataset(const Block& block, const Schema& dataset,
                                             ScanOptions options, const ScanPart& part);

/// How many rows pass the filter, or `limit` if that is fewer. It looks no further than those.
std::uint64_t count_up_to(const Block& block, const Filter& filter,
                          std::optional<std::uint64_t> limit);

/// Every row, as the block's own schema. With `validate`, even a trusted block is checked.
std::unique_ptr<BatchSource> scan_as_written(const Block& block, bool validate = false);

}  // namespace colstash::detail
