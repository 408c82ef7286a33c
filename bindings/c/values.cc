#include "values.h"

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

#include "serde/read/condition_tree.h"

namespace colstash::c_api {
namespace {

static_assert(COLSTASH_NONE_OF == static_cast<int>(Op::none_of));
static_assert(COLSTASH_NANOSECOND == static_cast<int>(TimeUnit::nanosecond));
static_assert(COLSTASH_DURATION - COLSTASH_INSTANT == static_cast<int>(Time::Kind::duration));

struct ValueWriter {
  void operator()(std::monostate /*null*/) const {}
  void operator()(bool flag) const {
    value.kind = COLSTASH_BOOL;
    value.as.boolean = flag;
  }
  void operator()(std::int64_t number) const {
    value.kind = COLSTASH_INT64;
    value.as.int64 = number;
  }
  void operator()(std::uint64_t number) const {
    value.kind = COLSTASH_UINT64;
    value.as.uint64 = number;
  }
  void operator()(double number) const {
    value.kind = COLSTASH_DOUBLE;
    value.as.float64 = number;
  }
  void operator()(const Decimal& number) const {
    value.kind = COLSTASH_DECIMAL;
    value.as.decimal = {{}, number.scale};
    std::ranges::copy(number.words, value.as.decimal.words);
  }
  void operator()(const Time& time) const {
    value.kind = COLSTASH_INSTANT + static_cast<colstash_value_kind>(time.kind);
    value.as.time = {time.count, static_cast<colstash_time_unit>(time.unit)};
  }
  void operator()(const std::string& text) const {
    char* copy = new char[text.size() + 1];
    std::copy_n(text.c_str(), text.size() + 1, copy);
    value.kind = COLSTASH_STRING;
    value.as.string = {copy, text.size()};
  }

  colstash_value& value;
};

Scalar to_scalar(const colstash_value& value) {
  switch (value.kind) {
    case COLSTASH_NULL:
      return {};
    case COLSTASH_BOOL:
      return value.as.boolean;
    case COLSTASH_INT64:
      return value.as.int64;
    case COLSTASH_UINT64:
      return value.as.uint64;
    case COLSTASH_DOUBLE:
      return value.as.float64;
    case COLSTASH_DECIMAL:
      return Decimal{std::to_array(value.as.decimal.words), value.as.decimal.scale};
    case COLSTASH_STRING: {
      const auto text = array_of(value.as.string.data, value.as.string.size, "string.data");
      return std::string(text.begin(), text.end());
    }
    case COLSTASH_INSTANT:
    case COLSTASH_TIME_OF_DAY:
    case COLSTASH_DURATION:
      return Time{static_cast<Time::Kind>(value.kind - COLSTASH_INSTANT), value.as.time.count,
                  to_enum(value.as.time.unit, TimeUnit::nanosecond, "time unit")};
    default:
      detail::fail(ErrorCode::invalid_argument, value.kind, " is not a valid kind of value");
  }
}

Condition to_test(const colstash_condition& condition, Op op) {
  std::vector<Scalar> operands;
  for (const auto& operand : array_of(condition.operands, condition.operand_count, "operands")) {
    operands.push_back(to_scalar(operand));
  }
  return {required(condition.column, "column"), op, std::move(operands)};
}

}  // namespace

colstash_value to_value(const Scalar& scalar) {
  colstash_value value{};
  std::visit(ValueWriter{value}, scalar.value());
  return value;
}

Filter to_filter(const colstash_filter* filter) {
  if (filter == nullptr) {
    return {};
  }
  detail::FilterBuilder builder;
  for (const auto& given : array_of(filter->conditions, filter->condition_count, "conditions")) {
    const Op op = to_enum(given.op, Op::none_of, "op");
    if (detail::is_join(op)) {
      builder.add_join(op, given.operand_count);
    } else {
      builder.add(to_test(given, op));
    }
  }
  return builder.finish();
}

ScanOptions to_scan_options(const colstash_scan_options* options) {
  const colstash_scan_options given = read_options(options, "options");
  ScanOptions converted{.filter = to_filter(given.filter), .batch_rows = given.batch_rows};
  if (given.columns != nullptr || given.column_count != 0) {
    std::vector<std::string>& names = converted.columns.emplace();
    for (const char* name : array_of(given.columns, given.column_count, "columns")) {
      names.emplace_back(required(name, "column"));
    }
  }
  converted.as = to_schema(given.as);
  if ((given.flags & ~std::uint64_t{COLSTASH_SCAN_WIDEN | COLSTASH_SCAN_DICTIONARIES}) != 0) {
    detail::fail(ErrorCode::unsupported, "'options' sets a flag that is newer than this library");
  }
  converted.widen = (given.flags & COLSTASH_SCAN_WIDEN) != 0;
  converted.dictionaries = (given.flags & COLSTASH_SCAN_DICTIONARIES) != 0;
  if (given.limit != nullptr) {
    converted.limit = *given.limit;
  }
  return converted;
}

}  // namespace colstash::c_api

void colstash_value_clear(colstash_value* value) {
  if (value == nullptr) {
    return;
  }
  if (value->kind == COLSTASH_STRING) {
    delete[] value->as.string.data;
  }
  *value = colstash_value{};
}
