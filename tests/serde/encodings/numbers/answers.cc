#include "serde/encodings/numbers/answers.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "serde/encodings/numbers/lanes.h"

namespace colstash::detail::numbers {
namespace {

// Checks what `write` puts in an output that is only as aligned, and as padded, as it must be.
template <class Write>
bool writes(const void* expected, std::size_t size, Write&& write) {
  constexpr std::size_t kGuard = 8;
  constexpr std::uint64_t kUntouched = 0xA5A5'A5A5'A5A5'A5A5;
  Buffer room;
  room.resize(kGuard + size + Buffer::kPadding + kGuard);
  std::memset(room.data(), 0xA5, room.size());
  write(room.data() + kGuard);
  return (size == 0 || std::memcmp(room.data() + kGuard, expected, size) == 0) &&
         load<std::uint64_t>(room.data()) == kUntouched &&
         load<std::uint64_t>(room.data() + room.size() - kGuard) == kUntouched;
}

KeyRange all_keys(NumberType type) {
  if (is_floating(type)) {
    return {-Int256(infinity_bits(type.width)), infinity_bits(type.width) + 1};
  }
  const bool is_signed = type.kind == NumberType::Kind::signed_integer;
  return {Int256::lowest(type.width, is_signed), Int256::highest(type.width, is_signed)};
}

}  // namespace

std::unique_ptr<NumberDecoder> open_untrusted(const Buffer& bytes, NumberType type,
                                              std::size_t count, Reservation* scratch) {
  ByteReader reader(bytes.view());
  return open_numbers(reader, type, count, {.scratch = scratch, .untrusted = true});
}

Answers::Answers(const TestColumn& column, Random& random)
    : column_(column), bounds_{column.key(0), column.key(0)} {
  const std::size_t count = column.count();
  std::vector<Int256> keys;
  for (std::size_t i = 0; i < count; ++i) {
    const Int256& key = keys.emplace_back(column.key(i));
    bounds_ = {std::min(bounds_.low, key), std::max(bounds_.high, key)};
    if (is_floating(column.type)) {
      const double value = column.value(i);
      sum_.floating += value;
      sum_of_finite_magnitudes_ += std::isfinite(value) ? std::abs(value) : 0;
    } else if (Int256 checked = sum_.integer; !checked.checked_add(key)) {
      sum_.wraps += key.negative() ? -1 : 1;
    }
    sum_.integer = is_floating(column.type) ? 0 : sum_.integer + key;
  }

  stretches_ = {{0, count}, {count - 1, 1}, {count, 0}};
  for (int i = 0; i < 4; ++i) {
    const std::size_t begin = random() % count;
    stretches_.push_back({begin, 1 + random() % (count - begin)});
  }
  for (const std::size_t longest_gap : {1, 6, 240, 1500}) {
    Selection& selection = selections_.emplace_back();
    for (std::size_t i = random() % longest_gap; i < count; i += 1 + random() % longest_gap) {
      selection.positions.push_back(static_cast<std::uint32_t>(i));
      selection.values.append(column.at(i), column.type.width);
    }
  }
  add_filters(keys, random);
}

void Answers::add_filter(NumberPredicate predicate, const std::vector<Int256>& keys) {
  std::vector<std::uint8_t> matches(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto range =
        std::partition_point(predicate.begin(), predicate.end(),
                             [&](const KeyRange& any) { return any.high < keys[i]; });
    matches[i] = range != predicate.end() && range->low <= keys[i] ? 1 : 0;
  }
  filters_.push_back({std::move(predicate), std::move(matches)});
}

void Answers::add_filters(const std::vector<Int256>& keys, Random& random) {
  std::vector<Int256> present(std::min<std::size_t>(keys.size(), 120));
  for (Int256& key : present) {
    key = keys[random() % keys.size()];
  }
  std::sort(present.begin(), present.end());
  present.erase(std::unique(present.begin(), present.end()), present.end());

  const KeyRange all = all_keys(column_.type);
  const Int256 pivot = present[random() % present.size()];
  add_filter({}, keys);
  add_filter({{pivot, pivot}}, keys);
  add_filter({{0, 0}, {all.high, all.high}}, keys);
  add_filter({{all.low, pivot}}, keys);
  if (pivot != all.high) {
    add_filter({{pivot + 1, all.high}}, keys);
  }
  NumberPredicate many;
  for (std::size_t i = 0; i + 1 < present.size(); i += 2) {
    many.push_back({present[i], present[i + 1] - 1});
  }
  add_filter(std::move(many), keys);
}

void Answers::check_bounds(const KeyRange& bounds) const {
  EXPECT_EQ(bounds.low.to_string(), bounds_.low.to_string());
  EXPECT_EQ(bounds.high.to_string(), bounds_.high.to_string());
}

void Answers::check_sum(const NumberSum& sum) const {
  EXPECT_TRUE(sum.integer == sum_.integer) << sum.integer.to_string();
  EXPECT_EQ(sum.wraps, sum_.wraps);
  if (!std::isfinite(sum_of_finite_magnitudes_)) {
    return;  // whether it overflows depends on the order of the additions
  }
  if (std::isnan(sum_.floating)) {
    EXPECT_TRUE(std::isnan(sum.floating));
  } else if (sum.floating != sum_.floating) {
    EXPECT_NEAR(sum.floating, sum_.floating, sum_of_finite_magnitudes_ * 1e-11);
  }
}

// The ranges lie between the positions of a selection. One in three is left out, and some are
// empty.
void Answers::check_range_sums(NumberDecoder& decoder, Positions bounds) const {
  std::vector<PositionRange> ranges{{0, 0}};
  for (std::size_t i = 0; i <= bounds.size(); ++i) {
    const auto end = i < bounds.size() ? bounds[i] : static_cast<std::uint32_t>(column_.count());
    if (i % 3 != 2) {
      ranges.push_back({i == 0 ? 0 : bounds[i - 1], end});
    }
  }
  std::vector<std::uint64_t> expected;
  for (const PositionRange& range : ranges) {
    std::uint64_t& sum = expected.emplace_back();
    for (std::size_t i = range.begin; i < range.end; ++i) {
      sum += lane_at(column_.at(i), 0, column_.type.width);
    }
  }
  std::vector<std::uint64_t> sums(ranges.size(), 1);
  decoder.sum_ranges(ranges, sums.data());
  EXPECT_TRUE(sums == expected) << "summing " << ranges.size() << " ranges";
}

void Answers::check(NumberDecoder& decoder) const {
  SCOPED_TRACE(decoder.describe());
  for (const Stretch& stretch : stretches_) {
    EXPECT_TRUE(writes(column_.at(stretch.begin), stretch.count * column_.type.width,
                       [&](void* out) { decoder.read(stretch.begin, stretch.count, out); }))
        << "reading " << stretch.count << " from " << stretch.begin;
  }
  for (const Selection& selection : selections_) {
    EXPECT_TRUE(writes(selection.values.data(), selection.values.size(),
                       [&](void* out) { decoder.gather(selection.positions, out); }))
        << "gathering " << selection.positions.size();
    if (fits_lane(column_.type)) {
      check_range_sums(decoder, selection.positions);
    }
  }
  for (const Filter& filter : filters_) {
    EXPECT_TRUE(writes(
        filter.matches.data(), column_.count(),
        [&](void* out) { decoder.match(filter.predicate, static_cast<std::uint8_t*>(out)); }))
        << "filter " << &filter - filters_.data();
  }
  NumberSum sum;
  decoder.add_to(sum);
  check_sum(sum);
  if (const void* lent = decoder.lend()) {
    EXPECT_EQ(std::memcmp(lent, column_.at(0), column_.bytes.size()), 0);
  }
}

}  // namespace colstash::detail::numbers
