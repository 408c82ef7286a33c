// Collects the directory of a block as its segments are written.
#pragma once

#include <cstdint>
#include <vector>

#include "serde/block/block_data.h"
#include "serde/format/chunk_summary.h"

namespace colstash::detail {

/// The rows of a segment, and the bytes that they decode to.
struct SegmentSize {
  std::uint64_t rows = 0;
  std::uint64_t decoded_bytes = 0;
};

/// Appends each segment to a sink and notes it; if either throws, neither has happened.
class FooterBuilder {
 public:
  explicit FooterBuilder(Reservation* reservation);

  /// `outline` is what write_outline() made of the chunk's root.
  void add_chunk(Bytes segment, SegmentSize size, const ChunkSummary& summary, Bytes outline,
                 BlockSink& sink);
  /// Returns the dictionary's id.
  std::uint64_t add_dictionary(Bytes segment, SegmentSize size, BlockSink& sink);
  /// Adds dictionaries that the block lacks until the next one added will have this id.
  void skip_to_dictionary(std::uint64_t id);

  /// Replaces `out` with the footer of the segments so far.
  void build(Bytes type_table, Buffer& out) const;
  /// Frees the directory.
  void reset() noexcept;

  SegmentEntry dictionary(std::uint64_t id) const { return dictionaries_.view<SegmentEntry>()[id]; }
  std::uint64_t rows() const { return rows_; }
  /// Where the next segment will begin in the file.
  std::uint64_t offset() const { return offset_; }

 private:
  void add(Bytes segment, SegmentSize size, std::uint64_t summary_offset, BlockSink& sink,
           Buffer& entries);

  Buffer chunks_;
  Buffer dictionaries_;
  Buffer summaries_;
  std::vector<std::uint64_t> alternative_rows_;
  std::uint64_t rows_ = 0;
  std::uint64_t offset_ = kHeaderSize;
};

}  // namespace colstash::detail
