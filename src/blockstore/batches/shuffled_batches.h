// Rows in the order of a permutation, within the budget.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "blockstore/batches/passing_rows.h"
#include "blockstore/batches/permutation.h"
#include "blockstore/batches/scatter_file.h"
#include "colstash/detail/reservation.h"
#include "serde/column/entry_codes.h"

namespace colstash::detail {

/// The permutation alone says where each row goes. The budget decides only how it gets there: one
/// pass keeps the rows in memory if they fit, and otherwise sends them through a spill file. If
/// that cannot be written, each of many passes keeps as many as fit.
class ShuffledBatches {
 public:
  /// Gives the rows whose places are in `range`. `rows` must outlive it.
  ShuffledBatches(PassingRows& rows, RowRange range, std::size_t batch_rows, std::uint64_t seed);

  /// As BatchSource::next().
  bool next(Column& batch);

 private:
  void next_window();
  bool make_pass(RowRange wanted);
  void add(DecodedRows rows, std::uint64_t first, RowRange wanted, Pile& pile);
  bool has_room_for(const Pile& pile);
  bool scatter(const Pile& pile, bool is_last);

  PassingRows& rows_;
  StoreCore& core_;
  const Permutation permutation_;
  const std::size_t batch_rows_;
  RowRange left_;  // the places that no window has had
  Reservation reservation_;
  std::uint64_t pile_limit_;                   // in bytes
  std::optional<std::uint64_t> rows_in_pass_;  // set once the disk has failed

  std::optional<EntryCodes> codes_;
  std::optional<ScatterFile> file_;
  Window window_;
  std::vector<const Column*> sources_;  // of the window
  std::size_t dealt_ = 0;               // of its picks
};

}  // namespace colstash::detail
