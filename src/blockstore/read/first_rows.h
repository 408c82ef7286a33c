// Counts and aggregates of only the first rows of a dataset that pass a filter.
#pragma once

#include <cstdint>
#include <string>

#include "colstash/dataset.h"
#include "serde/read/aggregate.h"

namespace colstash::detail {

// These read and compute only what a scan with that limit does. See scan_dataset().

std::uint64_t count_first(const Dataset& dataset, const Filter& filter, std::uint64_t limit,
                          const Control& control);
Scalar aggregate_first(const Dataset& dataset, Aggregate::Kind kind, const std::string& column,
                       const Filter& filter, std::uint64_t limit, const Control& control,
                       bool as_if_unknown);

}  // namespace colstash::detail
