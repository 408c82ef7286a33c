#include "blockstore/batches/shuffled_batches.h"

#include <algorithm>
#include <utility>

#include "blockstore/read/scan_piece.h"
#include "serde/column/column_filling.h"
#include "serde/column/flat_column.h"

namespace colstash::detail {
namespace {

// A shuffle takes this much whether or not the budget grants it.
std::uint64_t least_bytes(const Ledger& ledger) {
  return std::max(ledger.limit() / 8, std::uint64_t{1} << 20);
}

// It takes more only of what is idle.
std::uint64_t most_bytes(Ledger& ledger) {
  const std::uint64_t idle = ledger.limit() - std::min(ledger.limit(), ledger.budget().used());
  return std::max(least_bytes(ledger), idle / 4 * 3);
}

Window put_in_order(Pile pile) {
  std::vector<Pick> picks(pile.places.size());
  pile.for_each_row([&](Pick pick, std::uint64_t place) { picks[place] = pick; });
  return {std::move(pile.sources), std::move(picks)};
}

}  // namespace

ShuffledBatches::ShuffledBatches(PassingRows& rows, RowRange range, std::size_t batch_rows,
                                 std::uint64_t seed)
    : rows_(rows),
      core_(rows.read().core()),
      permutation_(rows.count(), seed),
      batch_rows_(std::min<std::uint64_t>(batch_rows, range.size())),
      left_(range),
      reservation_(core_.reader_memory()),
      pile_limit_(most_bytes(core_.ledger())) {}

bool ShuffledBatches::next(Column& batch) {
  if (dealt_ == window_.picks.size()) {
    if (left_.size() == 0) {
      return false;
    }
    next_window();
  }
  const std::size_t count = std::min(batch_rows_, window_.picks.size() - dealt_);
  Column coded = make_column(codes_.value().coded_schema());
  gather(sources_, std::span(window_.picks).subspan(dealt_, count), coded);
  codes_.value().restore(std::move(coded), batch);
  dealt_ += count;
  return true;
}

// Every window but the last is a whole number of batches.
void ShuffledBatches::next_window() {
  window_ = {};
  for (bool gathered = file_.has_value(); !gathered;) {
    const std::uint64_t rows = std::min(left_.size(), rows_in_pass_.value_or(left_.size()));
    gathered = make_pass({left_.begin, left_.begin + rows});
  }
  if (file_) {
    window_ = file_->next(rows_.read().watch());
  }
  sources_ = columns_of(window_.sources);
  dealt_ = 0;
  left_.begin += window_.picks.size();
}

// Leaves the rows in the window or the file. Returns false if it must be tried again with fewer.
bool ShuffledBatches::make_pass(RowRange wanted) {
  codes_.emplace(rows_.schema());
  rows_.start({0, rows_.count()});
  Pile pile;
  std::uint64_t first = 0;
  while (std::optional<DecodedRows> rows = rows_.next()) {
    const std::size_t count = rows->batch.size();
    add(std::move(*rows), std::exchange(first, first + count), wanted, pile);
    if (has_room_for(pile) || pile.places.size() == wanted.size() || wanted.size() <= batch_rows_) {
      continue;
    }
    if (!scatter(pile, false)) {
      return false;
    }
    pile = {};
  }
  if (file_) {
    return scatter(pile, true);
  }
  window_ = put_in_order(std::move(pile));
  return true;
}

// `first` is the number of the first of `rows`.
void ShuffledBatches::add(DecodedRows rows, std::uint64_t first, RowRange wanted, Pile& pile) {
  rows.batch = codes_.value().strip(std::move(rows.batch));
  std::vector<std::uint64_t> places(rows.batch.size());
  permutation_.place(first, places);
  std::vector<Pick> picks;
  picks.reserve(places.size());
  for (std::uint32_t row = 0; row < places.size(); ++row) {
    if (const std::uint64_t place = places[row] - wanted.begin; place < wanted.size()) {
      picks.push_back({0, row});
      pile.places.push_back(place);
    }
  }
  if (picks.empty()) {
    return;
  }
  if (picks.size() != places.size()) {
    rows = keep_only(rows, picks);
  }
  pile.bytes += flat_bytes(rows.batch);
  pile.own_bytes += footprint(rows.batch) + picks.size() * Pile::kBytesToPlace;
  pile.sources.push_back(std::move(rows));
}

// Values that blocks lend cost nothing; but on their way to a file they should not pin for long.
bool ShuffledBatches::has_room_for(const Pile& pile) {
  const std::uint64_t bytes = file_ ? std::max(pile.bytes, pile.own_bytes) : pile.own_bytes;
  return bytes <= pile_limit_ && (reservation_.hold(bytes + codes_.value().bytes()) ||
                                  bytes <= least_bytes(core_.ledger()));
}

// If there is no disk to be had, it returns false, and settles how many rows to try for instead.
bool ShuffledBatches::scatter(const Pile& pile, bool is_last) {
  if (rows_in_pass_) {
    const std::uint64_t rows = std::min<std::uint64_t>(pile.places.size(), *rows_in_pass_) / 8 * 7;
    rows_in_pass_ = std::max<std::uint64_t>(rows / batch_rows_, 1) * batch_rows_;
    return false;
  }
  try {
    if (!file_) {
      pile_limit_ = std::max(least_bytes(core_.ledger()), std::min(pile_limit_, pile.own_bytes));
      file_.emplace(core_, message("a shuffle of '", rows_.name(), "'"),
                    codes_.value().coded_schema(), left_.size(), batch_rows_, pile_limit_);
    }
    file_->add(pile, rows_.read().watch());
    if (is_last) {
      file_->finish();
    }
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::disk_full && error.code() != ErrorCode::io) {
      throw;
    }
    core_.warn(message(error.what(), "; it will read the dataset many times instead"));
  }
  file_.reset();
  rows_in_pass_ = std::max<std::uint64_t>(left_.size() / 2 / batch_rows_, 1) * batch_rows_;
  return false;
}

}  // namespace colstash::detail
