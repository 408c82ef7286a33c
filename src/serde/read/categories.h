// Ordered dictionaries, whose values compare by their places among the entries.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "colstash/column.h"
#include "colstash/filter.h"
#include "serde/read/predicate.h"

namespace colstash::detail {

inline bool has_ordered_categories(const Field& field) {
  return field.type == Type::dictionary && field.ordered;
}

/// The bytes of a number or a string, looked up through any dictionaries; or none for a null.
std::optional<std::string_view> value_bytes(const Column& column, std::size_t row);

/// The order that one dictionary gives its values. A rank is the first entry that has the value.
class CategoryOrder {
 public:
  using Rank = std::uint32_t;

  /// `entries` are numbers or strings, and their reservation is charged for the order too.
  explicit CategoryOrder(std::shared_ptr<const Column> entries);

  const std::shared_ptr<const Column>& entries() const { return entries_; }
  /// That of a row of a column that has these entries, unless it is null.
  std::optional<Rank> rank_of(const Column& column, std::size_t row) const;
  std::optional<Rank> find(std::string_view value) const;
  std::string_view value(Rank rank) const { return value_bytes(*entries_, rank).value_or(""); }

  /// Whether the values that both have are in the same order.
  bool agrees_with(const CategoryOrder& other) const;

 private:
  std::shared_ptr<const Column> entries_;
  Buffer ranks_;     // of each entry
  Buffer by_value_;  // every rank, sorted by the bytes of its value
};

/// A `<`, `<=`, `>` or `>=` on ordered categories. Each row compares in its own dictionary's order.
class CategoryTest {
 public:
  /// Whether `condition`, which a Predicate has accepted, is such a test.
  static bool suits(const Condition& condition, const Field& field);

  CategoryTest(Condition condition, const Field& field, bool negated);

  /// Writes 1 or 0 for each row. Throws if one has a value, and its dictionary lacks the operand.
  void match(const Column& column, std::uint8_t* out);

 private:
  std::optional<CategoryOrder::Rank> find_operand(const Column& entries) const;
  bool passes(CategoryOrder::Rank rank) const;

  Condition condition_;
  bool negated_;
  Predicate is_operand_;
  std::optional<CategoryOrder> order_;  // of the last rows
  std::optional<CategoryOrder::Rank> operand_;
};

}  // namespace colstash::detail
