// A scan of a dataset: the scans of its blocks, one after another.
#pragma once

#include "colstash/dataset.h"

namespace colstash::detail {

/// A handle whose scans, counts and aggregates read only these partitions, in this order. While the
/// schema is not known, they compute no others, and have the types of those computed so far.
Dataset with_partitions(Dataset dataset, std::vector<std::size_t> partitions);

/// See Dataset::scan().
Scan scan_dataset(const Dataset& dataset, ScanOptions options, const Control& control);
/// The same, for a reader of only the first `rows` rows. While the schema is not known, it computes
/// no more partitions than those need, and has their types.
Scan scan_start(const Dataset& dataset, std::uint64_t rows, ScanOptions options,
                const Control& control);

}  // namespace colstash::detail
