#include "serde/read/predicate.h"

#include <algorithm>
#include <array>

#include "serde/column/keys.h"
#include "serde/encodings/strings/bounds.h"
#include "serde/schema/types.h"

namespace colstash {
namespace detail {
namespace {

// In the order of Op.
constexpr auto kOpNames = std::to_array<std::string_view>(
    {"==", "!=", "<", "<=", ">", ">=", "in", "is_null", "is_not_null", "starts_with"});

std::string_view op_name(Op op) {
  return kOpNames[static_cast<std::size_t>(op)];
}

void check_operand_count(const Condition& condition) {
  if (static_cast<std::size_t>(condition.op) >= kOpNames.size()) {
    fail(ErrorCode::invalid_argument, "the condition on '", condition.column,
         "' has an unknown operator");
  }
  const bool takes_none = condition.op == Op::is_null || condition.op == Op::is_not_null;
  if (condition.op != Op::in && condition.operands.size() != (takes_none ? 0 : 1)) {
    fail(ErrorCode::invalid_argument, "'", op_name(condition.op), "' on column '", condition.column,
         "' takes ", takes_none ? "no value" : "one value", ", not ", condition.operands.size());
  }
}

[[noreturn]] void fail_to_compare(const Condition& condition, const Field& field,
                                  const Scalar& operand) {
  const char* quote = std::holds_alternative<std::string>(operand.value()) ? "\"" : "";
  fail(ErrorCode::type_mismatch, "column '", condition.column, "' holds ",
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

NumberPredicate intersection(const NumberPredicate& left, const NumberPredicate& right) {
  NumberPredicate both;
  auto first = left.begin();
  auto second = right.begin();
  while (first != left.end() && second != right.end()) {
    const KeyRange shared{std::max(first->low, second->low), std::min(first->high, second->high)};
    if (shared.low <= shared.high) {
      both.push_back(shared);
    }
    ++(first->high < second->high ? first : second);
  }
  return both;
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

// The string just above another is that one with a zero byte after it.
StringPredicate string_predicate(Op op, std::vector<std::string> operands) {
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
      return strings_within(operand, strings::past_prefix(operand));
    default:
      return {StringKind::one_of, std::move(operands)};
  }
}

// Each is a list or a range.
StringPredicate intersection(StringPredicate left, StringPredicate right) {
  if (right.kind == StringKind::one_of) {
    std::swap(left, right);
  }
  if (left.kind == StringKind::one_of) {
    std::erase_if(left.operands, [&](const std::string& value) { return !right.matches(value); });
    return left;
  }
  std::optional<std::string> end;
  for (const StringPredicate* range : {&left, &right}) {
    if (range->operands.size() == 2 && (!end || range->operands.back() < *end)) {
      end = range->operands.back();
    }
  }
  return strings_within(std::max(left.operands.front(), right.operands.front()), std::move(end));
}

}  // namespace

Predicate::Predicate(const Condition& condition, const Field& field)
    : summarised_(field.type != Type::dictionary && layout_of(field.type) != Layout::alternatives),
      type_(number_type(value_field(field))) {
  check_operand_count(condition);
  const Field& values = value_field(field);
  if (condition.op == Op::is_null || condition.op == Op::is_not_null) {
    kind_ = condition.op == Op::is_null ? Kind::is_null : Kind::is_not_null;
  } else if (layout_of(values.type) == Layout::bytes) {
    bind_strings(condition, values);
  } else if (values.type != Type::null) {
    bind_numbers(condition, values);
  }
}

void Predicate::bind_numbers(const Condition& condition, const Field& field) {
  const Op op = condition.op;
  for (const Scalar& operand : condition.operands) {
    if (operand.is_null()) {
      continue;
    }
    const bool comparable = op != Op::starts_with && meaning_of(field.type) != Meaning::none;
    const std::optional<KeyPlace> place = comparable ? place_of(operand, field) : std::nullopt;
    if (!place) {
      fail_to_compare(condition, field, operand);
    }
    const KeyRange keys = all_keys(type_);
    if (op == Op::less || op == Op::less_equal || op == Op::not_equal) {
      add_keys_up_to(*place, op == Op::less_equal, keys, numbers_);
    }
    if (op == Op::greater || op == Op::greater_equal || op == Op::not_equal) {
      add_keys_from(*place, op == Op::greater_equal, keys, numbers_);
    }
    if ((op == Op::equal || op == Op::in) && place->floor && place->exact) {
      numbers_.push_back({*place->floor, *place->floor});
    }
  }
  normalise(numbers_);
  kind_ = numbers_.empty() ? Kind::nothing : Kind::numbers;
}

void Predicate::bind_strings(const Condition& condition, const Field& field) {
  std::vector<std::string> operands;
  for (const Scalar& operand : condition.operands) {
    if (const auto* text = std::get_if<std::string>(&operand.value())) {
      operands.push_back(*text);
    } else if (!operand.is_null()) {
      fail_to_compare(condition, field, operand);
    }
  }
  std::ranges::sort(operands);
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  strings_ = string_predicate(condition.op, std::move(operands));
  kind_ = strings_.operands.empty() ? Kind::nothing : Kind::strings;
}

bool Predicate::is_joinable() const {
  return !tests_nulls() && !(kind_ == Kind::strings && strings_.kind == StringKind::not_equal);
}

void Predicate::absorb(const Predicate& other) {
  if (kind_ == Kind::nothing || other.kind_ == Kind::nothing) {
    kind_ = Kind::nothing;
  } else if (kind_ == Kind::numbers) {
    numbers_ = intersection(numbers_, other.numbers_);
    kind_ = numbers_.empty() ? Kind::nothing : Kind::numbers;
  } else {
    strings_ = intersection(std::move(strings_), other.strings_);
    kind_ = strings_.operands.empty() ? Kind::nothing : Kind::strings;
  }
}

Matches Predicate::judge(const ColumnSummary& summary, std::uint64_t rows) const {
  if (kind_ == Kind::nothing) {
    return Matches::none;
  }
  if (summary.nulls == rows) {
    return matches_null() ? Matches::all : Matches::none;
  }
  const Matches values = summarised_ || summary.low ? judge_values(summary) : Matches::some;
  const Matches nulls = matches_null() ? Matches::all : Matches::none;
  return summary.nulls == 0 || values == nulls ? values : Matches::some;
}

Matches Predicate::judge_values(const ColumnSummary& summary) const {
  if (tests_nulls()) {
    return matches_null() ? Matches::none : Matches::all;
  }
  if (kind_ == Kind::strings) {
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
                 ">, >=, in, is_null, is_not_null or starts_with");
  }
  return static_cast<Op>(match - detail::kOpNames.begin());
}

}  // namespace colstash
