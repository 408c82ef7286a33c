// A store's storage together with its threads, for the calls that work on whole datasets.
#pragma once

#include <cstddef>
#include <mutex>
#include <string>

#include "blockstore/cache/storage.h"
#include "blockstore/core/dataset_map.h"
#include "blockstore/core/read_listeners.h"
#include "blockstore/tasks/background.h"
#include "blockstore/tasks/computations.h"
#include "blockstore/tasks/workers.h"
#include "colstash/dataset.h"
#include "serde/column/internals.h"

namespace colstash::detail {

/// Every method may be called from any thread.
class StoreCore : public Storage {
 public:
  explicit StoreCore(StoreOptions options);

  Computations& computations() { return computations_; }
  Workers& workers() { return workers_; }
  Background& background() { return background_; }
  /// For a call that has so many partitions, or 0 if that is unknown.
  CallWatch watch(Control control, std::size_t partitions = 0);
  /// Throws ErrorCode::closed.
  DatasetView view(const DatasetState& dataset);
  /// For each dataset that is the result of a stage.
  DatasetMap<std::string>& stage_directories() { return stage_directories_; }
  ReadListeners& read_listeners() { return read_listeners_; }

  /// Finishes the background tasks first. Returns once all is done, whichever thread did it.
  void close();

 private:
  Computations computations_;
  Workers workers_;
  Background background_;
  DatasetMap<std::string> stage_directories_;
  ReadListeners read_listeners_;
  /// Recursive, since closing destroys the host's functions and releases the host's memory.
  std::recursive_mutex close_mutex_;
};

/// Of a Store or a Dataset.
const std::shared_ptr<StoreCore>& core_of(const auto& handle) {
  return Internals::core(handle);
}
inline const std::shared_ptr<DatasetState>& state_of(const Dataset& dataset) {
  return Internals::state(dataset);
}

}  // namespace colstash::detail
