// From lanes to the exact keys and sums that callers see.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serde/encodings/numbers/lanes.h"

namespace colstash::detail::numbers {

/// The integer that a lane holds. A float's lane is taken to hold its key.
Int256 key_of(std::uint64_t lane, NumberType type);
Int256 to_int256(LaneSum sum);

/// Cuts ranges down to the keys of an integer type that fits a lane. Empty ones are dropped.
NumberPredicate clamp(const NumberPredicate& predicate, NumberType type);

void add_integer(const Int256& value, NumberSum& sum);
void add_repeated(NumberType type, std::uint64_t lane, std::size_t times, NumberSum& sum);

}  // namespace colstash::detail::numbers
