#include "serde/read/aggregate.h"

#include <algorithm>
#include <ranges>

#include "serde/block/charged_buffer.h"
#include "serde/column/column_filling.h"
#include "serde/column/keys.h"
#include "serde/column/nulls.h"
#include "serde/encodings/numbers/keys.h"
#include "serde/read/categories.h"
#include "serde/read/chunk_cursor.h"
#include "serde/read/common_field.h"
#include "serde/read/mean.h"
#include "serde/read/narrow_block.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

const Field& stored_field(const Schema& schema, const std::vector<std::size_t>& live,
                          const std::string& column) {
  const CommonField common(schema, live, column, Dictionaries::kept);
  return common.exists() ? *common.fields().front()
                         : *plan_column(schema, live, column, Dictionaries::kept).field;
}

bool has_only_nulls(const Schema& schema, const std::vector<std::size_t>& live) {
  return is_union(schema) && std::ranges::all_of(live, [&](std::size_t index) {
           return schema.children[index].type == Type::null;
         });
}

}  // namespace

Aggregate::Aggregate(Kind kind, const Schema& schema, const std::string& column, Filter filter)
    : Aggregate(stored_field(schema, {}, column), kind, column, std::move(filter)) {
  scan_schema(schema, {.columns = std::vector<std::string>(), .filter = filter_});
  if (!is_union(schema)) {
    column_ = exact_name(ColumnLookup(schema).path(column));
  }
  filter_ = without_ambiguity(filter_, schema);
}

Aggregate::Aggregate(Kind kind, const Block& block, const std::string& column, Filter filter)
    : Aggregate(stored_field(block.schema(), live_alternatives(block), column), kind, column,
                std::move(filter)) {}

Aggregate::Aggregate(const Field& stored, Kind kind, std::string column, Filter filter)
    : kind_(kind),
      name_(dotted_name(column)),
      column_(std::move(column)),
      filter_(std::move(filter)),
      field_(value_field(stored)),
      converted_(has_ordered_categories(stored) && !adds() ? stored : field_),
      by_category_(converted_.type == Type::dictionary) {
  converted_.nullable = true;
  check_type();
}

void Aggregate::check_type() const {
  const Meaning meaning = meaning_of(field_.type);
  const bool ordered = meaning != Meaning::none;
  const bool has_sum = ordered && meaning != Meaning::bytes && meaning != Meaning::instant &&
                       meaning != Meaning::time_of_day;
  const auto require = [&](bool holds, const char* what) {
    if (field_.type != Type::null && !holds) {
      fail(ErrorCode::type_mismatch, "column '", name_, "' holds ", brief_type_text(field_),
           ", which has no ", what);
    }
  };
  if (kind_ == Kind::sum) {
    require(has_sum, "sum");
  } else if (kind_ == Kind::mean) {
    require(has_sum && meaning != Meaning::duration, "mean");
  } else {
    require(ordered, "minimum or maximum");
  }
}

bool Aggregate::is_alike(const Field& stored) const {
  if (by_category_ && !has_ordered_categories(stored)) {
    return false;
  }
  const Field& values = value_field(stored);
  if (layout_of(field_.type) == Layout::bytes) {
    return layout_of(values.type) == Layout::bytes;
  }
  return values.type == field_.type && values.scale == field_.scale && values.unit == field_.unit;
}

// Strings are left in their dictionary, since a tile of copies could be far larger than it.
Dictionaries Aggregate::dictionaries() const {
  const bool kept = by_category_ || layout_of(field_.type) == Layout::bytes;
  return kept ? Dictionaries::kept : Dictionaries::looked_up;
}

void Aggregate::add(const Block& block, const Filter& filter) {
  ChunkCursor cursor(block, filter);
  if (limit_) {
    cursor.stop_after(*limit_);
  }
  if (has_only_nulls(block.schema(), cursor.live())) {
    return;
  }
  const CommonField common(block.schema(), cursor.live(), column_, dictionaries());
  const NamedColumn column =
      common.exists() ? common.column()
                      : plan_column(block.schema(), cursor.live(), column_, dictionaries());
  for (const Field* field : common.exists() ? common.fields() : std::vector{column.field}) {
    if (!is_alike(*field)) {
      fail(ErrorCode::type_mismatch, data_of(block)->name(), ": column '", name_, "' holds ",
           brief_type_text(*field), ", not ", brief_type_text(field_));
    }
  }
  Aggregate updated = *this;
  std::shared_ptr<const CategoryOrder> order;
  cursor.naming_errors([&] {
    while (field_.type != Type::null && cursor.advance()) {
      updated.add_chunk(cursor, column, order);
    }
  });
  *this = std::move(updated);
}

void Aggregate::add_widening(const Block& block) {
  if (is_union(block.schema())) {  // it may have other alternatives, but they do not widen
    return add(block);
  }
  const FilteredBlock rows = narrow_filter(block, filter_);
  if (narrow_filter(rows.block, {{column_, Op::is_not_null}}).block.count() == 0) {
    return;
  }
  const NamedColumn column =
      plan_column(block.schema(), live_alternatives(block), column_, Dictionaries::kept);
  if (is_alike(*column.field)) {
    add(rows.block, rows.filter);
  } else {
    add_converted(rows.block, rows.filter);
  }
}

void Aggregate::add_converted(const Block& block, Filter filter) {
  Schema wide = converted_;
  const NamePath names = exact_path(column_);
  for (const std::string_view name : std::views::reverse(names)) {
    wide.name = name;
    wide = {.type = Type::record, .nullable = true, .children = {wide}};
  }
  wide.nullable = false;
  Scan scan = block.scan({.columns = {{column_}},
                          .filter = std::move(filter),
                          .as = std::move(wide),
                          .widen = true,
                          .limit = limit_});
  Aggregate updated = *this;
  std::shared_ptr<const CategoryOrder> order;
  ChargedBuffer packed(data_of(block)->memory());
  while (const Column* batch = scan.next()) {
    if (by_category_) {
      updated.add_categories(batch->child(0), order);
    } else {
      updated.add_tile(batch->child(0), packed.buffer);
    }
  }
  *this = std::move(updated);
}

// `order` is that of the last dictionary, which later chunks mostly share.
void Aggregate::add_chunk(ChunkCursor& cursor, const NamedColumn& column,
                          std::shared_ptr<const CategoryOrder>& order) {
  if (!adds() && !by_category_ && cursor.all_rows()) {
    const std::optional<ColumnSummary> summary = cursor.summary(column);
    if (summary && add_from_summary(*summary)) {
      return;
    }
  }
  const std::unique_ptr<ColumnReader> reader = cursor.open(column.plan);
  if (adds() && cursor.all_rows() && reader->add_to(sum_, values_)) {
    return;
  }
  Column tile = make_column(*column.plan.wanted, &cursor.context().scratch);
  Buffer packed(&cursor.context().scratch);
  const Rows& rows = cursor.rows();
  for (std::size_t done = 0; done < rows.size(); done += kTileRows) {
    reader->read(rows.part(done, std::min(kTileRows, rows.size() - done)), tile);
    const bool mixed = tile.layout() == Layout::alternatives;
    for (const Column& values : mixed ? tile.children() : std::span<const Column>(&tile, 1)) {
      if (values.size() == 0 || values.layout() == Layout::null) {
        continue;
      }
      if (by_category_) {
        add_categories(values, order);
      } else {
        add_tile(values, packed);
      }
    }
  }
}

// The bounds of numbers are exact. Those of strings are not, but can show that a chunk is no use.
bool Aggregate::add_from_summary(const ColumnSummary& summary) {
  if (layout_of(field_.type) == Layout::bytes) {
    const std::optional<std::string>& bound = kind_ == Kind::min ? summary.low : summary.high;
    return values_ != 0 && bound &&
           (kind_ == Kind::min ? *bound >= best_string_ : *bound <= best_string_);
  }
  const std::optional<KeyRange> keys = summary.keys(number_type(field_));
  if (keys) {
    add_key_range(*keys);
  }
  return keys.has_value();
}

void Aggregate::add_tile(const Column& tile, Buffer& packed) {
  if (layout_of(field_.type) == Layout::bytes) {
    for (std::size_t row = 0; row < tile.size(); ++row) {
      if (const std::optional<std::string_view> value = value_bytes(tile, row)) {
        add_string(*value);
      }
    }
    return;
  }
  Numbers numbers{number_type(field_), tile.data(), tile.size()};
  if (!tile.validity().empty()) {
    drop_nulls(tile.data(), numbers.type.width, tile.validity(),
               packed.renew(tile.size() * numbers.type.width));
    numbers = {numbers.type, packed.data(), count_valid(tile.validity())};
  }
  if (numbers.count == 0) {
    return;
  }
  if (adds()) {
    add_numbers(numbers, sum_);
    values_ += numbers.count;
  } else {
    add_key_range(key_range(numbers));
  }
}

void Aggregate::add_key_range(const KeyRange& range) {
  if (values_++ == 0 || (kind_ == Kind::min ? range.low < best_key_ : range.high > best_key_)) {
    best_key_ = kind_ == Kind::min ? range.low : range.high;
  }
}

void Aggregate::add_string(std::string_view value) {
  if (values_++ == 0 || (kind_ == Kind::min ? value < best_string_ : value > best_string_)) {
    best_string_ = value;
  }
}

void Aggregate::add_categories(const Column& tile, std::shared_ptr<const CategoryOrder>& order) {
  if (!order || order->entries() != tile.dictionary()) {
    order = std::make_shared<CategoryOrder>(tile.dictionary());
  }
  std::optional<std::uint32_t> best;
  for (std::size_t row = 0; row < tile.size(); ++row) {
    const std::optional<std::uint32_t> rank = order->rank_of(tile, row);
    if (rank && (!best || is_better(*rank, *best))) {
      best = rank;
    }
  }
  if (best) {
    add_category(order, *best);
  }
}

// Of two orders that have the best category, the longer is kept: it can place more of what follows.
void Aggregate::add_category(const std::shared_ptr<const CategoryOrder>& order,
                             std::uint32_t rank) {
  if (values_++ == 0) {
    order_ = order;
    best_rank_ = rank;
    return;
  }
  if (order != order_ && !order->agrees_with(*order_)) {
    fail(
        ErrorCode::type_mismatch, "column '", name_,
        "' orders its categories differently in different rows; give them all the same categories");
  }
  const std::optional<std::uint32_t> best_there = order->find(order_->value(best_rank_));
  const std::optional<std::uint32_t> rank_here = order_->find(order->value(rank));
  if (best_there && (!rank_here || order->entries()->size() >= order_->entries()->size())) {
    order_ = order;
    best_rank_ = is_better(rank, *best_there) ? rank : *best_there;
  } else if (rank_here) {
    best_rank_ = is_better(*rank_here, best_rank_) ? *rank_here : best_rank_;
  } else {
    fail(ErrorCode::type_mismatch, "column '", name_, "' has no order between '",
         category(*order_, best_rank_).to_string(), "' and '", category(*order, rank).to_string(),
         "', which are among different categories; give all rows the same categories");
  }
}

Scalar Aggregate::category(const CategoryOrder& order, std::uint32_t rank) const {
  const std::string_view value = order.value(rank);
  if (layout_of(field_.type) == Layout::bytes) {
    return std::string(value);
  }
  Buffer number;  // for its alignment and padding
  number.append(value.data(), value.size());
  return scalar_of(key_range({number_type(field_), number.data(), 1}).low, field_);
}

void Aggregate::merge(const Aggregate& other) {
  if (other.values_ == 0) {
    return;
  }
  if (adds()) {
    numbers::add_integer(other.sum_.integer, sum_);
    sum_.wraps += other.sum_.wraps;
    sum_.floating += other.sum_.floating;
    values_ += other.values_;
  } else if (by_category_) {
    add_category(other.order_, other.best_rank_);
  } else if (layout_of(field_.type) == Layout::bytes) {
    add_string(other.best_string_);
  } else {
    add_key_range({other.best_key_, other.best_key_});
  }
}

Scalar Aggregate::result() const {
  if (values_ == 0) {
    return {};
  }
  if (by_category_) {
    return category(*order_, best_rank_);
  }
  if (!adds()) {
    return layout_of(field_.type) == Layout::bytes ? best_string_ : scalar_of(best_key_, field_);
  }
  return kind_ == Kind::mean ? mean_of(sum(), values_) : sum();
}

Scalar Aggregate::sum() const {
  if (sum_.wraps != 0) {
    fail(ErrorCode::overflow, "the sum of column '", name_, "' does not fit 256 bits");
  }
  switch (meaning_of(field_.type)) {
    case Meaning::floating:
      return sum_.floating;
    case Meaning::boolean:
      return sum_.integer.narrow<std::int64_t>();
    default:
      return scalar_of(sum_.integer, field_);
  }
}

}  // namespace colstash::detail
