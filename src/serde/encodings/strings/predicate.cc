// Evaluates string predicates on values and on bounds.
#include <algorithm>
#include <array>

#include "serde/encodings/strings.h"
#include "serde/encodings/strings/words.h"

namespace colstash::detail {
namespace {

using Kind = StringPredicate::Kind;
using strings::order_key;
using strings::OrderKey;

// An operand has no padding after it, as values do.
OrderKey key_of_operand(std::string_view operand) {
  std::array<char, sizeof(OrderKey)> head{};
  operand.copy(head.data(), head.size());
  return order_key(head.data(), head.size());
}

template <class Test>
void test_each(const Strings values, std::uint8_t* out, Test test) {
  for (std::size_t i = 0; i < values.count; ++i) {
    out[i] = test(values[i]) ? 1 : 0;
  }
}

void match_equal(const Strings& values, std::string_view operand, bool wanted, std::uint8_t* out) {
  test_each(values, out, [=, key = key_of_operand(operand)](std::string_view value) {
    const OrderKey differences =
        (order_key(value.data(), value.size()) ^ key) | (value.size() ^ operand.size());
    return (differences == 0 && (operand.size() <= sizeof(key) || value == operand)) == wanted;
  });
}

// The first bytes settle most values without a call or a branch.
void match_within(const Strings& values, const StringPredicate& predicate, std::uint8_t* out) {
  const std::vector<std::string>& ends = predicate.operands;
  const OrderKey low = key_of_operand(ends.front());
  const OrderKey high = ends.size() == 1 ? ~OrderKey{0} : key_of_operand(ends.back());
  test_each(values, out, [&predicate, low, high](std::string_view value) {
    const OrderKey key = order_key(value.data(), value.size());
    return key == low || key == high ? predicate.matches(value) : key - low < high - low;
  });
}

}  // namespace

bool StringPredicate::matches(std::string_view value) const {
  switch (kind) {
    case Kind::one_of:
      return std::binary_search(operands.begin(), operands.end(), value);
    case Kind::not_equal:
      return value != operands.front();
    case Kind::within:
      return value >= operands.front() && (operands.size() == 1 || value < operands.back());
  }
  return false;
}

bool StringPredicate::may_match(const StringBounds& bounds) const {
  const auto within_high = [&](const std::string& text) {
    return !bounds.high || text <= *bounds.high;
  };
  switch (kind) {
    case Kind::one_of: {
      const auto first = std::lower_bound(operands.begin(), operands.end(), bounds.low);
      return first != operands.end() && within_high(*first);
    }
    case Kind::not_equal:
      return bounds.high != bounds.low || matches(bounds.low);
    case Kind::within: {
      const std::string& lowest = std::max(bounds.low, operands.front());
      return within_high(lowest) && matches(lowest);
    }
  }
  return true;
}

bool StringPredicate::must_match(const StringBounds& bounds) const {
  switch (kind) {
    case Kind::one_of:
      return bounds.high == bounds.low && matches(bounds.low);
    case Kind::not_equal:
      return operands.front() < bounds.low || (bounds.high && operands.front() > *bounds.high);
    case Kind::within:
      return matches(bounds.low) &&
             (operands.size() == 1 || (bounds.high && matches(*bounds.high)));
  }
  return false;
}

void match_strings(const Strings& strings, const StringPredicate& predicate, std::uint8_t* out) {
  if (predicate.kind == Kind::within) {
    match_within(strings, predicate, out);
  } else if (predicate.operands.size() == 1) {
    match_equal(strings, predicate.operands.front(), predicate.kind == Kind::one_of, out);
  } else {
    test_each(strings, out, [&](std::string_view value) { return predicate.matches(value); });
  }
}

}  // namespace colstash::detail
