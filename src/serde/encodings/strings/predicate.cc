// Evaluates string predicates on values and on bounds.
#include <algorithm>
#include <array>
#include <functional>

#include "serde/encodings/strings.h"
#include "serde/encodings/strings/like.h"
#include "serde/encodings/strings/words.h"

namespace colstash::detail {
namespace {

using Kind = StringPredicate::Kind;
using strings::kWord;
using strings::order_key;
using strings::OrderKey;

// Up to so many, comparing a value's first bytes with each beats a binary search.
constexpr std::size_t kFewOperands = 16;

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

void match_few(const Strings& values, const StringPredicate& predicate, std::uint8_t* out) {
  std::array<OrderKey, kFewOperands> room{};
  const auto keys = std::span(room).first(predicate.operands.size());
  std::ranges::transform(predicate.operands, keys.begin(), key_of_operand);
  test_each(values, out, [&predicate, keys](std::string_view value) {
    const bool tied = std::ranges::count(keys, order_key(value.data(), value.size())) != 0;
    return tied ? predicate.matches(value) : predicate.kind == Kind::not_equal;
  });
}

// The whole words that every string in a single range starts with.
std::string_view common_words(const std::vector<std::string>& ends) {
  const std::string_view low = ends.front();
  const auto common = std::ranges::mismatch(low, ends.back()).in1 - low.begin();
  return low.substr(0, ends.size() == 1 ? 0 : static_cast<std::size_t>(common) / kWord * kWord);
}

bool starts_with_words(std::string_view value, std::string_view words) {
  if (value.size() < words.size()) {
    return false;
  }
  std::uint64_t differences = 0;
  for (std::size_t at = 0; at < words.size(); at += kWord) {
    differences |= load<std::uint64_t>(value.data() + at) ^ load<std::uint64_t>(words.data() + at);
  }
  return differences == 0;
}

// The first bytes in which the ends may differ settle most values without a call or a branch.
void match_within(const Strings& values, const StringPredicate& predicate, std::uint8_t* out) {
  const std::vector<std::string>& ends = predicate.operands;
  const std::string_view common = common_words(ends);
  const std::size_t skipped = common.size();
  const OrderKey low = key_of_operand(std::string_view(ends.front()).substr(skipped));
  const OrderKey high = ends.size() == 1
                            ? ~OrderKey{0}
                            : key_of_operand(std::string_view(ends.back()).substr(skipped));
  const auto is_within = [&predicate, low, high](std::string_view value, std::size_t from) {
    const OrderKey key = order_key(value.data() + from, value.size() - from);
    return key == low || key == high ? predicate.matches(value) : key - low < high - low;
  };
  if (common.empty()) {
    test_each(values, out, [=](std::string_view value) { return is_within(value, 0); });
  } else {
    test_each(values, out, [=](std::string_view value) {
      return starts_with_words(value, common) && is_within(value, skipped);
    });
  }
}

// The same for several ranges. A value matches if an odd number of their ends are not above it.
void match_ranges(const Strings& values, const StringPredicate& predicate, std::uint8_t* out) {
  std::array<OrderKey, kFewOperands> keys{};
  const auto ends = std::span(keys).first(predicate.operands.size());
  std::ranges::transform(predicate.operands, ends.begin(), key_of_operand);
  test_each(values, out, [&predicate, ends](std::string_view value) {
    const OrderKey key = order_key(value.data(), value.size());
    bool inside = false;
    bool tied = false;
    for (const OrderKey end : ends) {
      inside ^= end < key;
      tied |= end == key;
    }
    return tied ? predicate.matches(value) : inside;
  });
}

// A tile at a time, so that every part finds the text in the cache.
void match_parts(const Strings& values, const StringPredicate& predicate, std::uint8_t* out) {
  std::array<std::uint8_t, 512> more;
  const bool any = predicate.kind == Kind::any_of;
  for (std::size_t begin = 0; begin < values.count; begin += more.size()) {
    const Strings tile{values.offsets + begin, values.bytes,
                       std::min(more.size(), values.count - begin)};
    const std::span flags(out + begin, tile.count);
    match_strings(tile, predicate.parts.front(), flags.data());
    for (const StringPredicate& part : std::span(predicate.parts).subspan(1)) {
      if (std::memchr(flags.data(), any ? 0 : 1, flags.size()) == nullptr) {
        break;
      }
      match_strings(tile, part, more.data());
      for (std::size_t i = 0; i < flags.size(); ++i) {
        flags[i] = any ? flags[i] | more[i] : flags[i] & more[i];
      }
    }
  }
}

// Whether an operand lies within the bounds, or with `past_low`, within them and above the low one.
bool has_operand_in(const std::vector<std::string>& operands, const StringBounds& bounds,
                    bool past_low) {
  const auto first = past_low ? std::ranges::upper_bound(operands, bounds.low)
                              : std::ranges::lower_bound(operands, bounds.low);
  return first != operands.end() && (!bounds.high || *first <= *bounds.high);
}

// True only if every string within the bounds gives `answer`.
bool always_gives(const StringPredicate& predicate, const StringBounds& bounds, bool answer) {
  if (bounds.high == bounds.low) {
    return predicate.matches(bounds.low) == answer;
  }
  switch (predicate.kind) {
    case Kind::one_of:
    case Kind::not_equal:
      return answer == (predicate.kind == Kind::not_equal) &&
             !has_operand_in(predicate.operands, bounds, false);
    case Kind::within:
      return predicate.matches(bounds.low) == answer &&
             !has_operand_in(predicate.operands, bounds, true);
    case Kind::like:
    case Kind::not_like:
      return answer == (predicate.kind == Kind::not_like) && !predicate.pattern->may_match(bounds);
    default:
      const auto gives = [&](const StringPredicate& part) {
        return always_gives(part, bounds, answer);
      };
      return answer == (predicate.kind == Kind::any_of)
                 ? std::ranges::any_of(predicate.parts, gives)
                 : std::ranges::all_of(predicate.parts, gives);
  }
}

}  // namespace

bool StringPredicate::matches(std::string_view value) const {
  const auto part_matches = [value](const StringPredicate& part) { return part.matches(value); };
  switch (kind) {
    case Kind::one_of:
    case Kind::not_equal:
      return std::binary_search(operands.begin(), operands.end(), value) == (kind == Kind::one_of);
    case Kind::within:
      return (std::upper_bound(operands.begin(), operands.end(), value) - operands.begin()) % 2 !=
             0;
    case Kind::like:
    case Kind::not_like:
      return pattern->matches(value) == (kind == Kind::like);
    case Kind::all_of:
      return std::ranges::all_of(parts, part_matches);
    case Kind::any_of:
      return std::ranges::any_of(parts, part_matches);
  }
  return false;
}

bool StringPredicate::may_match(const StringBounds& bounds) const {
  return !always_gives(*this, bounds, false);
}

bool StringPredicate::must_match(const StringBounds& bounds) const {
  return always_gives(*this, bounds, true);
}

void match_strings(const Strings& strings, const StringPredicate& predicate, std::uint8_t* out) {
  const std::size_t operands = predicate.operands.size();
  if (predicate.pattern) {
    predicate.pattern->match(strings, out);
    if (predicate.kind == Kind::not_like) {
      std::transform(out, out + strings.count, out, std::logical_not<>());
    }
  } else if (!predicate.parts.empty()) {
    match_parts(strings, predicate, out);
  } else if (predicate.kind == Kind::within && operands <= 2) {
    match_within(strings, predicate, out);
  } else if (predicate.kind == Kind::within && operands <= kFewOperands) {
    match_ranges(strings, predicate, out);
  } else if (operands == 1) {
    match_equal(strings, predicate.operands.front(), predicate.kind == Kind::one_of, out);
  } else if (predicate.kind != Kind::within && operands <= kFewOperands) {
    match_few(strings, predicate, out);
  } else {
    test_each(strings, out, [&](std::string_view value) { return predicate.matches(value); });
  }
}

}  // namespace colstash::detail
