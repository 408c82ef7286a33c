// Decodes rows of a node into a Column.
#pragma once

#include <cstdint>
#include <memory>

#include "colstash/column.h"
#include "serde/encodings/rows.h"
#include "serde/format/node.h"
#include "serde/read/predicate.h"
#include "serde/read/read_plan.h"

namespace colstash::detail {

class SegmentReader;

/// Borrows its plan and its segment.
class ColumnReader {
 public:
  virtual ~ColumnReader() = default;

  /// Replaces the rows of `out`, a column of the plan's wanted field, and leaves it sealed.
  virtual void read(const Rows& rows, Column& out) = 0;

  /// The same, for the last time. It may then free what it has opened as it goes.
  virtual void read_last(const Rows& rows, Column& out) { read(rows, out); }

  // These work on every row without decoding it, or return false because they cannot.

  /// Writes 1 or 0 for each row, and may overwrite Buffer::kPadding bytes more.
  virtual bool match(const Predicate& /*predicate*/, std::uint8_t* /*out*/) { return false; }
  /// Also counts the values that it adds.
  virtual bool add_to(NumberSum& /*sum*/, std::uint64_t& /*values*/) { return false; }
};

std::unique_ptr<ColumnReader> open_column(const ReadPlan& plan, const Node& node,
                                          SegmentReader& segment);

/// A reader of rows that are all null, or of none.
std::unique_ptr<ColumnReader> open_absent_column();

}  // namespace colstash::detail
