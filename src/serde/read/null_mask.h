// The null mask of a node, which maps its rows to positions in its stream.
#pragma once

#include <cstdint>
#include <memory>

#include "serde/column/nulls.h"
#include "serde/encodings/numbers.h"
#include "serde/encodings/rows.h"
#include "serde/format/node.h"

namespace colstash::detail {

class NullMask {
 public:
  NullMask(const Node& node, const DecodeOptions& options);

  /// For every row of the node. Empty if none is null.
  Validity validity();

  /// Replaces `validity` with that of `rows`, as a Column has it, and returns the positions of
  /// their values. Those last until the next call.
  Rows select(const Rows& rows, Buffer& validity);

 private:
  Rows select_by_sums(const Rows& rows, Buffer& validity);
  void find_ranks();
  std::size_t valid_before(std::size_t row) const;

  std::size_t rows_;
  std::size_t valid_rows_;
  std::unique_ptr<NumberDecoder> encoded_;  // until it is decoded into the next
  Buffer validity_;
  bool has_summed_ = false;
  // Found on first need. Both reach to the row after the last.
  Buffer marks_;  // for each row: its flag, plus twice the valid rows before it in its stretch
  Buffer ranks_;  // for each stretch of rows, the valid rows before it
  Buffer positions_;
};

}  // namespace colstash::detail
