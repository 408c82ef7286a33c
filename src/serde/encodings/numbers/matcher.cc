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

std::optional<bool> Matcher::judge(LaneInterval lanes) const {
  if (intervals_.size() > kMostPasses) {
    return std::nullopt;
  }
  for (const LaneInterval& interval : intervals_) {
    const std::uint64_t inset = spread({interval.start, lanes.start}, type_.width);
    if (inset <= interval.span) {
      return lanes.span <= interval.span - inset ? std::optional(true) : std::nullopt;
    }
    if (spread({lanes.start, interval.start}, type_.width) <= lanes.span) {
      return std::nullopt;
    }
  }
  return false;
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

std::optional<NumberPredicate> few_ranges(std::span<const std::uint8_t> flags) {
  constexpr std::size_t kFew = 8;
  const auto find = [&](std::size_t from, int flag) -> std::size_t {
    const void* found = std::memchr(flags.data() + from, flag, flags.size() - from);
    return found == nullptr ? flags.size() : static_cast<const std::uint8_t*>(found) - flags.data();
  };
  NumberPredicate ranges;
  for (std::size_t next = find(0, 1); next != flags.size();) {
    if (ranges.size() == kFew) {
      return std::nullopt;
    }
    const std::size_t end = find(next, 0);
    ranges.push_back({next, end - 1});
    next = find(end, 1);
  }
  return ranges;
}

}  // namespace colstash::detail::numbers
