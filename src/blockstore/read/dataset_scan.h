// A scan of a dataset: the scans of its blocks, one after another.
#pragma once

#include <memory>
#include <vector>

#include "colstash/dataset.h"

namespace colstash::detail {

class DatasetRead;
struct ScanDesign;

/// A handle whose scans, counts and aggregates read only these partitions, in this order. While the
/// schema is not known, they compute no others, and have the types of those computed so far.
Dataset with_partitions(Dataset dataset, std::vector<std::size_t> partitions);

/// Whether Dataset::known_schema() would give one, without the copy.
bool knows_schema(const Dataset& dataset);

/// See Dataset::scan(). With `as_if_unknown`, a scan that has a limit keeps the types that it would
/// have had before the dataset's schema was known.
Scan scan_dataset(const Dataset& dataset, ScanOptions options, const Control& control,
                  bool as_if_unknown = false);

/// The two halves of that, for a caller that makes several passes over one snapshot.
ScanDesign design_scan(const DatasetRead& read, ScanOptions options, bool as_if_unknown);
std::unique_ptr<BatchSource> scan_from(std::size_t partition, const Dataset& dataset,
                                       std::shared_ptr<const DatasetRead> read, ScanDesign design);

}  // namespace colstash::detail
