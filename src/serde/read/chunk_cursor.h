// Walks the chunks of a block, and finds the rows of each that pass a filter.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "colstash/block.h"
#include "serde/block/error_context.h"
#include "serde/read/filter_plan.h"
#include "serde/read/read_ahead.h"
#include "serde/read/segment_reader.h"

namespace colstash::detail {

/// Rows in a tile: small enough that several decoded columns stay in the first-level cache.
inline constexpr std::size_t kTileRows = 1024;

/// If the block's records are a union, the alternatives that have rows.
std::vector<std::size_t> live_alternatives(const Block& block);

class ChunkCursor {
 public:
  /// Checks the filter, and reads nothing. With `validate`, even a trusted block is checked.
  ChunkCursor(Block block, const Filter& filter, bool validate = false);

  // These narrow the pass, before it begins.

  /// Only these chunks, counted from the first of the block.
  void keep_chunks(std::size_t begin, std::size_t end);
  /// Only these rows, which ascend strictly and must outlive it. The block must be whole, and there
  /// must be no filter.
  void keep_rows(std::span<const std::uint64_t> rows);
  /// Only the first so many rows that pass.
  void stop_after(std::uint64_t rows);
  /// Tells the block's file of every part that the pass is sure to read with this plan.
  void prefetch(const ReadPlan& plan);

  /// Moves to the next chunk that has a row to yield. Readers of the last one must be gone.
  bool advance();
  const Rows& rows() const { return rows_; }
  bool all_rows() const { return rows_.size() == entry_.rows; }
  std::optional<ColumnSummary> summary(const NamedColumn& column) const;
  /// Loads what the plan reads. The cursor expects the same plan for the chunks to come, so that
  /// must last as long as the cursor is advanced.
  std::unique_ptr<ColumnReader> open(const ReadPlan& plan);

  /// Runs `work`, adding the block and chunk to the message of any error about the data.
  template <class Work>
  auto naming_errors(Work work) {
    try {
      return work();
    } catch (const Error& error) {
      rethrow_about(error, context_.data->name(), message(", chunk ", next_chunk_ - 1));
    }
  }

  const Block& block() const { return block_; }
  const std::vector<std::size_t>& live() const { return live_; }
  ReadContext& context() { return context_; }
  const ScanStats& stats() const { return stats_; }

 private:
  std::size_t end_chunk() const { return end_chunk_; }
  std::size_t chunk_of(std::uint64_t row) const;
  Rows next_kept_rows();
  bool has_filter() const {
    return filter_.root.test || filter_.root.any || !filter_.root.children.empty();
  }
  void read_ahead();
  std::vector<Part> parts_sure_to_be_read(std::size_t chunk);
  SegmentReader& segment();

  Block block_;
  std::vector<std::size_t> live_;
  FilterPlan filter_;
  ReadContext context_;
  Buffer positions_;
  std::optional<SegmentReader> segment_;
  std::size_t next_chunk_;
  std::size_t end_chunk_;
  std::span<const std::uint64_t> kept_rows_;  // those still to come, after keep_rows()
  std::optional<std::uint64_t> rows_left_;    // after stop_after()
  SegmentEntry entry_{};
  std::optional<Outline> outline_;
  const ReadPlan* last_plan_ = nullptr;
  std::optional<ReadAhead> read_ahead_;  // once a file has been read
  Rows rows_;
  ScanStats stats_;
};

}  // namespace colstash::detail
