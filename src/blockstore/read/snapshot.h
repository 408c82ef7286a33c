// A dataset as it was between two appends.
#pragma once

#include <cstddef>
#include <memory>

#include "blockstore/catalog/catalog.h"
#include "colstash/dataset.h"

namespace colstash::detail {

struct Snapshot {
  explicit Snapshot(const DatasetView& view);

  /// The view, without what has been appended since.
  DatasetView applied_to(DatasetView view) const;
  /// A handle that sees no later append. It keeps no block from an unpersist.
  Dataset applied_to(Dataset dataset) const;

  /// The dataset as this handle sees it. A forked child may call this.
  static DatasetView seen_by(const Dataset& dataset);

  std::size_t partitions;
  std::shared_ptr<const Schema> appended_schema;  ///< Null if nothing had been appended.
};

/// Snapshot::seen_by(), which throws ErrorCode::closed if the store is.
DatasetView view_of(const Dataset& dataset);
/// A handle that goes on seeing the rows and types which this one sees now.
Dataset snapshot_of(const Dataset& dataset);

}  // namespace colstash::detail
