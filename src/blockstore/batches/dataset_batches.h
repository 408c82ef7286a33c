// A scan in batches of an exact size: in order or shuffled, and whole or in shares.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "colstash/dataset.h"

namespace colstash::detail {

/// A filter that the host evaluates. It appends whether to keep each of the next rows that pass the
/// scan's own, or returns false if no later row is to be kept. No row is asked about twice.
using HostFilter = std::function<bool(std::vector<bool>& keep)>;

/// See Dataset::batches(), and scan_dataset() for `as_if_unknown`.
Scan scan_batches(const Dataset& dataset, std::size_t rows, ScanOptions options,
                  const BatchOrder& order, const Control& control, bool as_if_unknown = false,
                  HostFilter host_filter = nullptr);

}  // namespace colstash::detail
