// Rows of a dataset, looked up by their numbers.
#pragma once

#include <cstdint>
#include <span>

#include "colstash/dataset.h"

namespace colstash::detail {

/// See Dataset::take().
Scan take_rows(const Dataset& dataset, std::span<const std::uint64_t> rows, ScanOptions options,
               const Control& control);

}  // namespace colstash::detail
