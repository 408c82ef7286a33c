#include "serde/read/categories.h"

#include <algorithm>
#include <limits>
#include <span>

#include "colstash/error.h"
#include "serde/column/column_rows.h"
#include "serde/schema/column_lookup.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

using Rank = CategoryOrder::Rank;

constexpr Rank kNullEntry = std::numeric_limits<Rank>::max();

Reservation* reservation_of(const Column& column) {
  return buffers_of(column).values.reservation();
}

}  // namespace

std::optional<std::string_view> value_bytes(const Column& column, std::size_t row) {
  if (column.is_null(row)) {
    return std::nullopt;
  }
  if (column.layout() == Layout::dictionary) {
    return value_bytes(*column.dictionary(), dictionary_index(column, row));
  }
  if (column.layout() == Layout::bytes) {
    return column.string(row);
  }
  const std::size_t width = value_width(column.field());
  return std::string_view(reinterpret_cast<const char*>(column.data()) + row * width, width);
}

CategoryOrder::CategoryOrder(std::shared_ptr<const Column> entries)
    : entries_(std::move(entries)),
      ranks_(reservation_of(*entries_)),
      by_value_(reservation_of(*entries_)) {
  const std::size_t count = entries_->size();
  auto* ranks = ranks_.extend<Rank>(count);
  auto* sorted = by_value_.extend<Rank>(count);
  std::size_t present = 0;
  for (Rank entry = 0; entry < count; ++entry) {
    ranks[entry] = kNullEntry;
    if (value_bytes(*entries_, entry)) {
      sorted[present++] = entry;
    }
  }
  std::ranges::sort(std::span(sorted, present), {},
                    [this](Rank entry) { return std::pair(value(entry), entry); });

  std::size_t distinct = 0;
  for (const Rank entry : std::span(sorted, present)) {
    if (distinct == 0 || value(entry) != value(sorted[distinct - 1])) {
      sorted[distinct++] = entry;
    }
    ranks[entry] = sorted[distinct - 1];
  }
  by_value_.resize(distinct * sizeof(Rank));
}

std::optional<Rank> CategoryOrder::rank_of(const Column& column, std::size_t row) const {
  const Rank rank =
      column.is_null(row) ? kNullEntry : ranks_.data<Rank>()[dictionary_index(column, row)];
  return rank == kNullEntry ? std::nullopt : std::optional(rank);
}

std::optional<Rank> CategoryOrder::find(std::string_view value) const {
  const std::span<const Rank> ranks = by_value_.view<Rank>();
  const auto found =
      std::ranges::lower_bound(ranks, value, {}, [this](Rank rank) { return this->value(rank); });
  return found != ranks.end() && this->value(*found) == value ? std::optional(*found)
                                                              : std::nullopt;
}

bool CategoryOrder::agrees_with(const CategoryOrder& other) const {
  Rank last = 0;
  for (Rank entry = 0; entry < entries_->size(); ++entry) {
    if (ranks_.data<Rank>()[entry] != entry) {
      continue;
    }
    const Rank theirs = other.find(value(entry)).value_or(last);
    if (theirs < last) {
      return false;
    }
    last = theirs;
  }
  return true;
}

bool CategoryTest::suits(const Condition& condition, const Field& field) {
  const Op op = condition.op;
  const bool needs_order =
      op == Op::less || op == Op::less_equal || op == Op::greater || op == Op::greater_equal;
  return needs_order && has_ordered_categories(field) && !condition.operands[0].is_null() &&
         value_field(field).type != Type::null;
}

CategoryTest::CategoryTest(Condition condition, const Field& field, bool negated)
    : condition_(std::move(condition)),
      negated_(negated),
      is_operand_({condition_.column, Op::equal, condition_.operands}, field) {}

void CategoryTest::match(const Column& column, std::uint8_t* out) {
  if (!order_ || order_->entries() != column.dictionary()) {
    order_.emplace(column.dictionary());
    operand_ = find_operand(*column.dictionary());
  }
  const CategoryOrder& order = *order_;
  for (std::size_t row = 0; row < column.size(); ++row) {
    const std::optional<Rank> rank = order.rank_of(column, row);
    out[row] = rank && passes(*rank) != negated_ ? 1 : 0;
  }
}

std::optional<Rank> CategoryTest::find_operand(const Column& entries) const {
  Buffer flags(reservation_of(entries));
  const std::span equal(flags.extend<std::uint8_t>(entries.size()), entries.size());
  is_operand_.match(entries, equal.data());
  const auto first = std::ranges::find(equal, 1);
  return first == equal.end() ? std::nullopt
                              : std::optional(static_cast<Rank>(first - equal.begin()));
}

bool CategoryTest::passes(Rank rank) const {
  if (!operand_) {
    fail(ErrorCode::type_mismatch, "column '", dotted_name(condition_.column),
         "' has ordered categories, and '", condition_.operands[0].to_string(),
         "' is not one of them");
  }
  switch (condition_.op) {
    case Op::less:
      return rank < *operand_;
    case Op::less_equal:
      return rank <= *operand_;
    case Op::greater:
      return rank > *operand_;
    default:
      return rank >= *operand_;
  }
}

}  // namespace colstash::detail
