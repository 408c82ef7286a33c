#include "serde/encodings/numbers/matcher.h"

#include <algorithm>
#include <cstring>

namespace colstash::detail::numbers {
namespace {

// Beyond this many intervals, a binary search for each value beats a pass for each interval.
constexpr std::size_t kMostPasses = 24;

}  // namespace

Matcher::Matcher(NumberType type, const NumberPredicate& predicate)
    : type_(type), predicate_(predicate) {
  if (!fits_lane(type)) {
    return;
  }
  for (const KeyRange& range : predicate) {
    if (is_floating(type)) {
      add_float_range(range.low.narrow<std::int64_t>(), range.high.narrow<std::int64_t>());
    } else {
      const Extent extent{range.low.narrow<std::uint64_t>(), range.high.narrow<std::uint64_t>()};
      intervals_.push_back({extent.low & lane_mask(type.width), spread(extent, type.width)});
    }
  }
  std::ranges::sort(intervals_, {}, &LaneInterval::start);
}

void Matcher::add_float_range(std::int64_t low, std::int64_t high) {
  const std::uint64_t sign = sign_bit(type_.width);
  const auto infinity = static_cast<std::int64_t>(infinity_bits(type_.width));
  const auto largest = static_cast<std::int64_t>(sign - 1);
  const auto add = [&](std::uint64_t with_sign, std::int64_t least, std::int64_t most) {
    intervals_.push_back(
        {with_sign | static_cast<std::uint64_t>(least), static_cast<std::uint64_t>(most - least)});
  };
  const bool has_nan = high > infinity;
  if (high >= 0) {
    add(0, std::max<std::int64_t>(low, 0), has_nan ? largest : high);
  }
  if (low <= 0) {
    add(sign, std::max<std::int64_t>(-high, 0), -std::max(low, -infinity));
  }
  if (has_nan) {
    add(sign, infinity + 1, largest);
  }
}

bool Matcher::contains_lane(std::uint64_t lane) const {
  if (intervals_.empty()) {
    return false;
  }
  const auto after = std::ranges::upper_bound(intervals_, lane, {}, &LaneInterval::start);
  const LaneInterval& nearest = after == intervals_.begin() ? intervals_.back() : after[-1];
  return spread({nearest.start, lane}, type_.width) <= nearest.span;
}

bool Matcher::contains_key(const Int256& key) const {
  const auto nearest =
      std::ranges::partition_point(predicate_, [&](const auto& range) { return range.high < key; });
  return nearest != predicate_.end() && nearest->low <= key;
}

void Matcher::match(const void* values, std::size_t count, std::uint8_t* out) const {
  const std::size_t width = type_.width;
  if (!fits_lane(type_)) {
    for (std::size_t i = 0; i < count; ++i) {
      out[i] = contains_key(Int256::load(advance(values, i, width), width, true)) ? 1 : 0;
    }
  } else if (intervals_.size() > kMostPasses) {
    for (std::size_t i = 0; i < count; ++i) {
      out[i] = contains_lane(lane_at(values, i, width)) ? 1 : 0;
    }
  } else {
    std::memset(out, 0, count);
    for (const LaneInterval& interval : intervals_) {
      reduce_kernels(width).mark(values, count, interval, out);
    }
  }
}

}  // namespace colstash::detail::numbers
