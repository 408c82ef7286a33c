#include "serde/read/predicate.h"

#include <algorithm>
#include <array>

#include "serde/column/keys.h"
#include "serde/encodings/strings/bounds.h"
#include "serde/encodings/strings/like.h"
#include "serde/read/value_sets.h"
#include "serde/schema/column_lookup.h"
#include "serde/schema/types.h"

namespace colstash {
namespace detail {
namespace {

// In the order of Op.
constexpr auto kOpNames = std::to_array<std::string_view>(
    {"==", "!=", "<", "<=", ">", ">=", "in", "is_null", "is_not_null", "starts_with", "between",
     "not in", "ends_with", "contains", "like"});

std::string_view op_name(Op op) {
  return kOpNames[static_cast<std::size_t>(op)];
}

bool tests_for_null(Op op) {
  return op == Op::is_null || op == Op::is_not_null;
}

bool takes_list(Op op) {
  return op == Op::in || op == Op::not_in;
}

bool needs_strings(Op op) {
  return op == Op::starts_with || op == Op::ends_with || op == Op::contains || op == Op::like;
}

[[noreturn]] void fail_to_compare(const Condition& condition, const Field& field,
                                  const Scalar& operand) {
  const char* quote = std::holds_alternative<std::string>(operand.value()) ? "\"" : "";
  fail(ErrorCode::type_mismatch, "column '", dotted_name(condition.column), "' holds ",
       detail::brief_type_text(field), ", which cannot be tested with ", op_name(condition.op), " ",
       quote, operand.to_string(), quote);
}

void add_keys_up_to(const KeyPlace& place, bool inclusive, const KeyRange& keys,
                    NumberPredicate& ranges) {
  const bool leave_out_floor = place.exact && !inclusive;
  if (place.floor && !(leave_out_floor && *place.floor == keys.low)) {
    ranges.push_back({keys.low, leave_out_floor ? *place.floor - 1 : *place.floor});
  }
}

void add_keys_from(const KeyPlace& place, bool inclusive, const KeyRange& keys,
                   NumberPredicate& ranges) {
  const bool keep_floor = place.exact && inclusive;
  if (!place.floor) {
    ranges.push_back(keys);
  } else if (keep_floor || *place.floor != keys.high) {
    ranges.push_back({keep_floor ? *place.floor : *place.floor + 1, keys.high});
  }
}

// Sorts ranges, and joins those that touch.
void normalise(NumberPredicate& ranges) {
  std::ranges::sort(ranges, {}, &KeyRange::low);
  NumberPredicate joined;
  for (const KeyRange& range : ranges) {
    if (!joined.empty() &&
        (range.low <= joined.back().high || range.low - 1 == joined.back().high)) {
      joined.back().high = std::max(joined.back().high, range.high);
    } else {
      joined.push_back(range);
    }
  }
  ranges = std::move(joined);
}

using StringKind = StringPredicate::Kind;

StringPredicate no_strings() {
  return {StringKind::one_of, {}};
}

// From `low` up to `end`, which is left out.
StringPredicate strings_within(std::string low, std::optional<std::string> end) {
  if (!end) {
    return {StringKind::within, {std::move(low)}};
  }
  return low < *end ? StringPredicate{StringKind::within, {std::move(low), *std::move(end)}}
                    : no_strings();
}

StringPredicate strings_from(const std::string& prefix) {
  return strings_within(prefix, strings::past_prefix(prefix));
}

StringPredicate strings_like(std::string_view text, Type type) {
  const bool is_text =
      type == Type::string || type == Type::large_string || type == Type::string_view;
  auto pattern = std::make_shared<const LikePattern>(text, is_text);
  if (pattern->is_literal()) {
    return {StringKind::one_of, {pattern->prefix()}};
  }
  if (pattern->is_prefix()) {
    return strings_from(pattern->prefix());
  }
  return {.kind = StringKind::like, .pattern = std::move(pattern)};
}

// The string just above another is that one with a zero byte after it.
StringPredicate string_predicate(Op op, std::vector<std::string> operands, Type type) {
  if (operands.empty()) {
    return no_strings();
  }
  const std::string& operand = operands.front();
  switch (op) {
    case Op::not_equal:
      return {StringKind::not_equal, std::move(operands)};
    case Op::less:
      return strings_within("", operand);
    case Op::less_equal:
      return strings_within("", operand + '\0');
    case Op::greater:
      return strings_within(operand + '\0', std::nullopt);
    case Op::greater_equal:
      return strings_within(operand, std::nullopt);
    case Op::starts_with:
      return strings_from(operand);
    case Op::ends_with:
      return strings_like('%' + LikePattern::escaped(operand), type);
    case Op::contains:
      return strings_like('%' + LikePattern::escaped(operand) + '%', type);
    case Op::like:
      return strings_like(operand, type);
    default:
      return {StringKind::one_of, std::move(operands)};
  }
}

}  // namespace

void check_operands(const Condition& test) {
  if (static_cast<std::size_t>(test.op) >= kOpNames.size()) {
    fail(ErrorCode::invalid_argument, "the condition on '", dotted_name(test.column),
         "' has an unknown operator");
  }
  constexpr auto kCounts = std::to_array<std::string_view>({"no value", "one value", "two values"});
  const std::size_t unless_null_test = test.op == Op::between ? 2 : 1;
  const std::size_t wanted = tests_for_null(test.op) ? 0 : unless_null_test;
  if (!takes_list(test.op) && test.operands.size() != wanted) {
    fail(ErrorCode::invalid_argument, "'", op_name(test.op), "' on column '",
         dotted_name(test.column), "' takes ", kCounts[wanted], ", not ", test.operands.size());
  }
}

Predicate::Predicate(const Condition& test, const Field& field, bool negated)
    : summarised_(field.type != Type::dictionary && layout_of(field.type) != Layout::alternatives),
      type_(number_type(value_field(field))) {
  check_operands(test);
  const Field& values = value_field(field);
  if (tests_for_null(test.op)) {
    matches_null_ = test.op == Op::is_null;
    values_ = matches_null_ ? Values::none : Values::all;
  } else if (layout_of(values.type) == Layout::bytes) {
    bind_strings(test, values);
  } else if (values.type != Type::null) {
    bind_numbers(test, values);
  }
  if (negated != (test.op == Op::not_in)) {  // which has been bound as `in`
    negate(test);
  }
}

void Predicate::bind_numbers(const Condition& test, const Field& field) {
  const Op op = test.op;
  NumberPredicate ranges;
  for (const Scalar& operand : test.operands) {
    if (operand.is_null()) {
      continue;
    }
    const bool comparable = !needs_strings(op) && meaning_of(field.type) != Meaning::none;
    const std::optional<KeyPlace> place = comparable ? place_of(operand, field) : std::nullopt;
    if (!place) {
      fail_to_compare(test, field, operand);
    }
    const KeyRange keys = all_keys(type_);
    if (op == Op::less || op == Op::less_equal || op == Op::not_equal) {
      add_keys_up_to(*place, op == Op::less_equal, keys, ranges);
    }
    if (op == Op::greater || op == Op::greater_equal || op == Op::not_equal) {
      add_keys_from(*place, op == Op::greater_equal, keys, ranges);
    }
    if ((op == Op::equal || takes_list(op)) && place->floor && place->exact) {
      ranges.push_back({*place->floor, *place->floor});
    }
  }
  normalise(ranges);
  set(std::move(ranges));
}

void Predicate::bind_strings(const Condition& test, const Field& field) {
  std::vector<std::string> operands;
  for (const Scalar& operand : test.operands) {
    if (const auto* text = std::get_if<std::string>(&operand.value())) {
      operands.push_back(*text);
    } else if (!operand.is_null()) {
      fail_to_compare(test, field, operand);
    }
  }
  std::ranges::sort(operands);
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  set(string_predicate(test.op, std::move(operands), field.type));
}

// From the rows where a test is true to those where it is false. With a null operand it never is.
// Nor is it for a null row, unless there is no operand to compare that with.
void Predicate::negate(const Condition& test) {
  matches_null_ = test.operands.empty() && !matches_null_;
  if (values_ == Values::all || std::ranges::any_of(test.operands, &Scalar::is_null)) {
    values_ = Values::none;
  } else if (values_ == Values::none) {
    values_ = Values::all;
  } else if (values_ == Values::numbers) {
    set(complement(numbers_, all_keys(type_)));
  } else {
    set(complement(std::move(strings_)));
  }
}

void Predicate::set(NumberPredicate numbers) {
  numbers_ = std::move(numbers);
  values_ = numbers_.empty() ? Values::none : Values::numbers;
}

void Predicate::set(StringPredicate strings) {
  strings_ = std::move(strings);
  values_ = Values::strings;
  if (strings_.kind == StringKind::one_of && strings_.operands.empty()) {
    values_ = Values::none;
  } else if (strings_.kind == StringKind::within && strings_.operands.back().empty()) {
    values_ = Values::all;
  }
}

Predicate Predicate::joined(std::vector<Predicate> predicates, bool any) {
  const Values decisive = any ? Values::all : Values::none;
  const bool decided = std::ranges::count(predicates, decisive, &Predicate::values_) != 0;
  const bool null_decided = std::ranges::count(predicates, any, &Predicate::matches_null_) != 0;
  std::vector<NumberPredicate> numbers;
  std::vector<StringPredicate> strings;
  for (Predicate& predicate : predicates) {
    if (predicate.values_ == Values::numbers) {
      numbers.push_back(std::move(predicate.numbers_));
    } else if (predicate.values_ == Values::strings) {
      strings.push_back(std::move(predicate.strings_));
    }
  }
  Predicate result = std::move(predicates.front());
  result.matches_null_ = null_decided == any;
  if (decided) {
    result.values_ = decisive;
  } else if (!numbers.empty()) {
    result.set(join_sets(numbers, all_keys(result.type_), any));
  } else if (!strings.empty()) {
    result.set(join_sets(std::move(strings), any));
  }
  return result;
}

Matches Predicate::judge(const ColumnSummary& summary, std::uint64_t rows) const {
  if (is_constant() || summary.nulls == rows) {
    return matches_null() ? Matches::all : Matches::none;
  }
  const Matches values = summarised_ || summary.low ? judge_values(summary) : Matches::some;
  const Matches nulls = matches_null() ? Matches::all : Matches::none;
  return summary.nulls == 0 || values == nulls ? values : Matches::some;
}

Matches Predicate::judge_values(const ColumnSummary& summary) const {
  if (tests_nulls()) {
    return values_ == Values::all ? Matches::all : Matches::none;
  }
  if (values_ == Values::strings) {
    if (!summary.low) {
      return Matches::some;
    }
    const StringBounds bounds{*summary.low, summary.high};
    if (!strings_.may_match(bounds)) {
      return Matches::none;
    }
    return strings_.must_match(bounds) ? Matches::all : Matches::some;
  }
  const std::optional<KeyRange> keys = summary.keys(type_);
  if (!keys) {
    return Matches::some;
  }
  const auto range = std::ranges::lower_bound(numbers_, keys->low, {}, &KeyRange::high);
  if (range == numbers_.end() || range->low > keys->high) {
    return Matches::none;
  }
  return range->low <= keys->low && keys->high <= range->high ? Matches::all : Matches::some;
}

}  // namespace detail

Op parse_op(std::string_view text) {
  const auto* match = std::ranges::find(detail::kOpNames, text);
  if (match == detail::kOpNames.end()) {
    detail::fail(ErrorCode::invalid_argument, "'", text,
                 "' is not an operator; use ==, !=, <, <=, ",
                 ">, >=, between, in, not in, is_null, is_not_null, starts_with, ends_with, ",
                 "contains or like");
  }
  return static_cast<Op>(match - detail::kOpNames.begin());
}

}  // namespace colstash
