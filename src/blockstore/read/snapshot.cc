#include "blockstore/read/snapshot.h"

#include <utility>

#include "blockstore/core/store_core.h"

namespace colstash::detail {

Snapshot::Snapshot(const DatasetView& view)
    : partitions(view.partitions), appended_schema(view.has_appends() ? view.schema : nullptr) {}

DatasetView Snapshot::applied_to(DatasetView view) const {
  view.partitions = partitions;
  view.schema = appended_schema ? appended_schema : view.schema_before_appends;
  return view;
}

Dataset Snapshot::applied_to(Dataset dataset) const {
  dataset.snapshot_ = std::make_shared<const Snapshot>(*this);
  return dataset;
}

DatasetView Snapshot::seen_by(const Dataset& dataset) {
  DatasetView view = core_of(dataset)->catalog().view(*state_of(dataset));
  return dataset.snapshot_ ? dataset.snapshot_->applied_to(std::move(view)) : view;
}

DatasetView view_of(const Dataset& dataset) {
  core_of(dataset)->check_open();
  return Snapshot::seen_by(dataset);
}

Dataset snapshot_of(const Dataset& dataset) {
  return Snapshot(view_of(dataset)).applied_to(dataset);
}

}  // namespace colstash::detail
