// Rows in their own order, cut again into batches of one size.
#pragma once

#include <cstddef>
#include <memory>

#include "blockstore/batches/passing_rows.h"

namespace colstash::detail {

/// A batch that lies within one chunk points into it. Only the others are copied.
class OrderedBatches {
 public:
  /// `rows` must outlive it.
  OrderedBatches(PassingRows& rows, RowRange range, std::size_t batch_rows);

  /// As BatchSource::next().
  bool next(Column& batch, BatchUse& use);

 private:
  std::size_t rows_left() const { return chunk_ ? chunk_->batch.size() - used_ : 0; }
  bool look_ahead();
  bool has_rows();
  void slice(std::size_t count, bool lend_text, Column& out);
  void join(Column& batch);

  PassingRows& rows_;
  const std::size_t batch_rows_;
  std::shared_ptr<const DecodedRows> chunk_;
  std::size_t used_ = 0;  // of its rows
  std::shared_ptr<const DecodedRows> following_;
};

}  // namespace colstash::detail
