// Writes staged rows to a sink: the dictionaries and shared values that they need, then their
// chunk.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "serde/block/footer_builder.h"
#include "serde/write/column_encoder.h"
#include "serde/write/fingerprint.h"
#include "serde/write/value_sharing.h"

namespace colstash::detail {

class SegmentWriter {
 public:
  explicit SegmentWriter(Reservation* reservation)
      : encoded_(reservation), footer_(reservation), sharing_(reservation) {}

  /// Writes the sealed rows of `root`, with at most `depth` levels of encoding. If it throws, the
  /// chunk is not written, and the call may be repeated.
  void write_chunk(const Column& root, int depth, bool is_last, BlockSink& sink);

  /// Replaces `out` with the footer of the chunks so far.
  void write_footer(const Schema& schema, Buffer& out) const;

  /// Frees the buffer that segments are encoded in.
  void release_scratch() noexcept { encoded_.reset(); }
  /// Frees the dictionaries and values that it remembers too.
  void release_history() noexcept;

  FooterBuilder& footer() { return footer_; }
  const FooterBuilder& footer() const { return footer_; }

 private:
  void write_dictionaries(const Column& column, FieldHistory& history, int depth, BlockSink& sink,
                          std::vector<std::uint64_t>& ids);
  std::vector<std::uint64_t> write_dictionary(const Column& entries, int depth, BlockSink& sink);
  ValueSharing::WrittenSegment write_shared_values(const Strings& values, bool for_fetching,
                                                   EncodingHistory& history, int depth,
                                                   BlockSink& sink);
  NodeSummary encode_rows(const Column& root, ColumnEncoder& encoder,
                          const ValueSharing::Chunk& chunk);

  Buffer encoded_;
  FooterBuilder footer_;
  FieldHistory history_;
  ValueSharing sharing_;
  UsedEncodings used_;
  // By the fingerprint of their segment, then its decoded bytes.
  std::map<std::pair<Fingerprint, std::uint64_t>, std::uint64_t> dictionary_ids_;
};

}  // namespace colstash::detail
