// Turns a sealed column into nodes.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "colstash/column.h"
#include "serde/encodings/stream.h"
#include "serde/encodings/strings/shared.h"
#include "serde/format/node.h"
#include "serde/predict/history.h"

namespace colstash::detail {

/// What is kept about a field from one chunk to the next. It mirrors the Column's tree.
struct FieldHistory {
  EncodingHistory null_mask;
  EncodingHistory values;
  predict::History predictions;  ///< Of a record's fields.
  std::vector<FieldHistory> children;

  /// For strings whose long values are shared, while their chunk is being written.
  std::shared_ptr<const strings::SharedCodes> shared;
  EncodingHistory shared_segments;

  /// For a dictionary column: its entries as last stored, and the ids of the segments that they
  /// need, their own being the last.
  std::shared_ptr<const Column> dictionary;
  std::vector<std::uint64_t> dictionary_ids;
};

/// Encodes one segment.
class ColumnEncoder {
 public:
  /// Appends to `out`, and charges scratch to its reservation. `depth` and `used` are those of
  /// EncodeOptions.
  ColumnEncoder(Buffer& out, int depth, UsedEncodings& used)
      : out_(out), depth_(depth), used_(used) {}

  /// The dictionaries in `history` must be those of `column`. The result's parts have no checksums.
  NodeSummary encode(const Column& column, FieldHistory& history);

  std::uint64_t decoded_bytes() const { return decoded_bytes_; }

 private:
  EncodeOptions options(EncodingHistory& history) const;
  KeyRange encode_valid(const Column& column, NumberType type, const void* values,
                        std::size_t valid, EncodingHistory& history);
  void encode_bytes(const Column& column, std::size_t valid, FieldHistory& history,
                    ColumnSummary& summary);
  void encode_lengths(const Column& column, std::size_t valid, EncodingHistory& history);

  Buffer& out_;
  int depth_;
  UsedEncodings& used_;
  std::uint64_t decoded_bytes_ = 0;
  // Floats in lists are vectors, which arithmetic reads in place, again and again.
  bool in_list_ = false;
};

/// Throws ErrorCode::limit_exceeded if a column holds more than a node can.
void check_sizes(const Column& column);

}  // namespace colstash::detail
