// The mean of numbers whose sum is known.
#pragma once

#include <cstdint>

#include "colstash/scalar.h"

namespace colstash::detail {

/// `sum` over `count`, which is above 0. An exact sum is rounded only once, to the nearest double.
double mean_of(const Scalar& sum, std::uint64_t count);

}  // namespace colstash::detail
