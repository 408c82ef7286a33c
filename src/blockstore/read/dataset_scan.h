// A scan of a dataset: the scans of its blocks, one after another.
#pragma once

#include <vector>

#include "colstash/dataset.h"

namespace colstash::detail {

/// A handle whose scans, counts and aggregates read only these partitions, in this order. While the
/// schema is not known, they compute no others, and have the types of those computed so far.
Dataset with_partitions(Dataset dataset, std::vector<std::size_t> partitions);

/// See Dataset::scan(). With `as_if_unknown`, a scan that has a limit keeps the types that it would
/// have had before the dataset's schema was known.
Scan scan_dataset(const Dataset& dataset, ScanOptions options, const Control& control,
                  bool as_if_unknown = false);

}  // namespace colstash::detail
