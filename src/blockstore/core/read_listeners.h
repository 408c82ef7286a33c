// Who is told that a dataset is being read.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "blockstore/core/dataset_map.h"

namespace colstash::detail {

/// What a reader has learnt of a dataset.
enum class Learnt : std::uint8_t { metadata, values };

/// Every method may be called from any thread.
class ReadListeners {
 public:
  /// Called on the reader's thread, under no lock, before the reader has its answer.
  using Listener = std::function<void(Learnt)>;

  /// In place of the one that the dataset had.
  void set(const std::shared_ptr<DatasetState>& dataset, Listener listener) {
    listeners_.add(dataset, std::make_shared<const Listener>(std::move(listener)));
    has_any_ = true;
  }

  void tell(const std::shared_ptr<DatasetState>& dataset, Learnt learnt) const {
    if (const auto listener = has_any_ ? listeners_.find(dataset) : std::nullopt) {
      (**listener)(learnt);
    }
  }

  /// A pointer to the same dataset, whose reads no listener hears of. It has an owner of its own,
  /// and a DatasetMap goes by owners.
  static std::shared_ptr<DatasetState> unheard(const std::shared_ptr<DatasetState>& dataset) {
    return {std::make_shared<std::shared_ptr<DatasetState>>(dataset), dataset.get()};
  }

 private:
  std::atomic<bool> has_any_ = false;
  DatasetMap<std::shared_ptr<const Listener>> listeners_;
};

}  // namespace colstash::detail
