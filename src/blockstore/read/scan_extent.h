// Which partitions of a dataset a scan may read, and the types that it has.
#pragma once

#include <cstddef>

#include "blockstore/read/dataset_read.h"
#include "serde/read/repetitive_text.h"

namespace colstash::detail {

/// The first partitions of a dataset, and a schema that holds their records.
struct ScanExtent {
  std::size_t partitions = 0;
  Schema schema{};
};

/// All of them; but with a limit, while the schema is not known or if `as_if_unknown`, only those
/// that the rows need. If `as_if_unknown`, ScanOptions::as is a schema that the partitions once
/// had.
ScanExtent extent_of(const DatasetRead& read, const ScanOptions& options, bool as_if_unknown);

/// For ScanOptions::dictionaries: judges by the first partition that has rows.
ColumnNames find_repetitive_text(const DatasetRead& read, const Schema& batches);

}  // namespace colstash::detail
