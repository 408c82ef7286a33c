// Evaluates string predicates on values and on bounds.
#include <algorithm>
#include <array>
#include <functional>

#include "serde/encodings/strings.h"
#include "serde/encodings/strings/words.h"

namespace colstash::detail {
namespace {

using Kind = StringPredicate::Kind;

// An operand whose first bytes can be compared without a call or a branch.
class Operand {
 public:
  explicit Operand(std::string_view text) : text_(text) {
    std::array<char, sizeof(strings::OrderKey)> head{};
    text.copy(head.data(), head.size());
    key_ = strings::order_key(head.data(), head.size());
  }

  // Values are followed by padding.
  bool begins(std::string_view value) const {
    const std::size_t seen = std::min(value.size(), text_.size());
    const strings::OrderKey differences =
        (strings::order_key(value.data(), seen) ^ key_) | (seen ^ text_.size());
    return differences == 0 && (text_.size() <= sizeof(key_) || value.starts_with(text_));
  }
  bool equals(std::string_view value) const {
    return begins(value) && value.size() == text_.size();
  }
  template <class Compare>
  bool follows(std::string_view value, Compare compare) const {
    const strings::OrderKey key = strings::order_key(value.data(), value.size());
    return key != key_ ? compare(key, key_) : compare(value, text_);
  }

 private:
  std::string_view text_;
  strings::OrderKey key_;
};

template <class Test>
void test_each(const Strings values, std::uint8_t* out, Test test) {
  for (std::size_t i = 0; i < values.count; ++i) {
    out[i] = test(values[i]) ? 1 : 0;
  }
}

template <class Compare>
void compare_each(const Strings& values, const Operand& operand, std::uint8_t* out) {
  test_each(values, out,
            [operand](std::string_view value) { return operand.follows(value, Compare{}); });
}

}  // namespace

bool StringPredicate::matches(std::string_view value) const {
  switch (kind) {
    case Kind::one_of:
      return std::binary_search(operands.begin(), operands.end(), value);
    case Kind::not_equal:
      return value != operands.front();
    case Kind::less:
      return value < operands.front();
    case Kind::less_equal:
      return value <= operands.front();
    case Kind::greater:
      return value > operands.front();
    case Kind::greater_equal:
      return value >= operands.front();
    case Kind::starts_with:
      return value.starts_with(operands.front());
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
    case Kind::less:
    case Kind::less_equal:
      return matches(bounds.low);
    case Kind::greater:
    case Kind::greater_equal:
      return !bounds.high || matches(*bounds.high);
    case Kind::starts_with:
      return matches(bounds.low) ||
             (bounds.low < operands.front() && within_high(operands.front()));
  }
  return true;
}

void match_strings(const Strings& strings, const StringPredicate& predicate, std::uint8_t* out) {
  if (predicate.operands.size() != 1) {
    test_each(strings, out, [&](std::string_view value) { return predicate.matches(value); });
    return;
  }
  const Operand operand(predicate.operands.front());
  switch (predicate.kind) {
    case Kind::one_of:
      return test_each(strings, out, [=](std::string_view value) { return operand.equals(value); });
    case Kind::not_equal:
      return test_each(strings, out,
                       [=](std::string_view value) { return !operand.equals(value); });
    case Kind::less:
      return compare_each<std::less<>>(strings, operand, out);
    case Kind::less_equal:
      return compare_each<std::less_equal<>>(strings, operand, out);
    case Kind::greater:
      return compare_each<std::greater<>>(strings, operand, out);
    case Kind::greater_equal:
      return compare_each<std::greater_equal<>>(strings, operand, out);
    case Kind::starts_with:
      return test_each(strings, out, [=](std::string_view value) { return operand.begins(value); });
  }
}

}  // namespace colstash::detail
