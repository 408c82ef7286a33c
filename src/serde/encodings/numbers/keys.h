// From lanes to the exact keys and sums that callers see.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serde/encodings/numbers/lanes.h"

namespace colstash::detail::numbers {

/// The integer that a lane holds. A float's lane is taken to hold its key.
Int256 key_of(std::uint64_t lane, NumberType type);
Int256 to_int256(LaneSum sum);

/// Adds one value, of any type, `times` times.
void add_repeated(NumberType type, const void* value, std::size_t times, NumberSum& sum);

}  // namespace colstash::detail::numbers
