// Tests plain values against a predicate.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "serde/encodings/numbers/reduce_kernels.h"

namespace colstash::detail::numbers {

/// Translates keys to lanes once, for any number of tiles. It borrows the predicate.
class Matcher {
 public:
  Matcher(NumberType type, const NumberPredicate& predicate);

  /// Writes 1 or 0 for each value, and nothing beyond.
  void match(const void* values, std::size_t count, std::uint8_t* out) const;
  bool contains_lane(std::uint64_t lane) const;

  /// What every one of these lanes gives, if it is quick to tell that they agree.
  std::optional<bool> judge(LaneInterval lanes) const;

 private:
  void add_float_range(std::int64_t low, std::int64_t high);
  bool contains_key(const Int256& key) const;

  NumberType type_;
  const NumberPredicate& predicate_;
  std::vector<LaneInterval> intervals_;  // by start, so only the last can wrap
};

/// The codes whose flag is 1, if comparing with their ranges is quicker than looking each code up.
std::optional<NumberPredicate> few_ranges(std::span<const std::uint8_t> flags);

}  // namespace colstash::detail::numbers
