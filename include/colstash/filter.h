// Which rows a scan keeps.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "colstash/export.h"
#include "colstash/scalar.h"

namespace colstash {

namespace detail {
struct ConditionGroup;
}

/// The numbers are permanent: the C API uses them.
enum class Op {
  equal = 0,
  not_equal = 1,
  less = 2,
  less_equal = 3,
  greater = 4,
  greater_equal = 5,
  in = 6,
  is_null = 7,
  is_not_null = 8,
  starts_with = 9,
  between = 10,  ///< Takes two operands, and includes both.
  not_in = 11,
  ends_with = 12,
  contains = 13,
  /// SQL's. `%` is any run of characters, `_` is one (a byte, in a binary column), and a backslash
  /// makes the next character plain.
  like = 14,

  // These join conditions.
  all_of = 15,
  any_of = 16,
  none_of = 17,
};

/// Reads "==", "!=", "<", "<=", ">", ">=", "between", "in", "not in", "is_null", "is_not_null",
/// "starts_with", "ends_with", "contains" or "like".
COLSTASH_API Op parse_op(std::string_view text);

/// A test of one column, such as `{"delay", Op::greater, 60}` or `{"city", Op::in, {"A", "B"}}`; or
/// conditions joined by `&`, `|` and `!`. A name that no column has is read as a path through
/// records, such as "address.city".
///
/// As in SQL, a comparison with null is neither true nor false, so neither it nor its negation
/// keeps the row. -0.0 equals 0.0, NaN equals NaN and is above every number, and strings compare by
/// bytes. Numbers and times compare exactly, whatever their types and units. The values of an
/// ordered dictionary compare in the order of its entries, and `<`, `<=`, `>`, `>=` or `between`
/// with any other operand throws ErrorCode::type_mismatch.
struct Condition {
  Condition(std::string column_name, Op operation)
      : column(std::move(column_name)), op(operation) {}
  Condition(std::string column_name, Op operation, Scalar operand)
      : column(std::move(column_name)), op(operation), operands{std::move(operand)} {}
  Condition(std::string column_name, Op operation, std::initializer_list<Scalar> list)
      : column(std::move(column_name)), op(operation), operands(list) {}
  Condition(std::string column_name, Op operation, std::vector<Scalar> list)
      : column(std::move(column_name)), op(operation), operands(std::move(list)) {}
  /// `join` is all_of, any_of or none_of. Copies share the conditions, and so are cheap. Throws
  /// ErrorCode::limit_exceeded past limits::kConditionDepth or limits::kConditionTests.
  COLSTASH_API Condition(Op join, std::vector<Condition> conditions);

  std::string column;
  Op op;
  std::vector<Scalar> operands;

 private:
  friend struct detail::ConditionGroup;

  std::shared_ptr<const detail::ConditionGroup> group_;  // null in a test
};

inline Condition operator&(const Condition& left, const Condition& right) {
  return {Op::all_of, {left, right}};
}
inline Condition operator|(const Condition& left, const Condition& right) {
  return {Op::any_of, {left, right}};
}
inline Condition operator!(const Condition& condition) {
  return {Op::none_of, {condition}};
}

/// Conditions that must all hold.
using Filter = std::vector<Condition>;

}  // namespace colstash
