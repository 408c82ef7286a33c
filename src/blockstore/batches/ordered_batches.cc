#include "blockstore/batches/ordered_batches.h"

#include <algorithm>
#include <utility>

#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/column/entry_codes.h"
#include "serde/column/slice.h"

namespace colstash::detail {

OrderedBatches::OrderedBatches(PassingRows& rows, RowRange range, std::size_t batch_rows)
    : rows_(rows), batch_rows_(batch_rows) {
  rows_.start(range);
}

bool OrderedBatches::next(Column& batch, BatchUse& use) {
  if (!has_rows()) {
    return false;
  }
  if (rows_left() >= batch_rows_ || !look_ahead()) {
    slice(std::min(batch_rows_, rows_left()), use.exported, batch);
    use.keeper = chunk_;
  } else {
    join(batch);
  }
  return true;
}

bool OrderedBatches::look_ahead() {
  if (!following_) {
    if (std::optional<DecodedRows> rows = rows_.next()) {
      following_ = std::make_shared<const DecodedRows>(std::move(*rows));
    }
  }
  return following_ != nullptr;
}

bool OrderedBatches::has_rows() {
  if (rows_left() == 0) {
    chunk_.reset();
    used_ = 0;
    look_ahead();
    chunk_.swap(following_);
  }
  return chunk_ != nullptr;
}

void OrderedBatches::slice(std::size_t count, bool lend_text, Column& out) {
  slice_rows(chunk_->batch, std::exchange(used_, used_ + count), count, lend_text, out);
}

void OrderedBatches::join(Column& batch) {
  EntryCodes codes(rows_.schema());
  Column joined = make_column(codes.coded_schema());
  make_empty(joined);
  while (joined.size() < batch_rows_ && has_rows()) {
    const std::size_t count = std::min(batch_rows_ - joined.size(), rows_left());
    Column part = make_column(rows_.schema());
    slice(count, true, part);
    append_rows(codes.strip(std::move(part)), 0, count, joined);
  }
  codes.restore(std::move(joined), batch);
}

}  // namespace colstash::detail
