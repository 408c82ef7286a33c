#include "blockstore/watch.h"

#include <atomic>
#include <utility>

#include "blockstore/store_core.h"

namespace colstash::detail {

struct Watch::Shared {
  Shared(StoreCore& store, Control given, std::size_t count)
      : core(store), control(std::move(given)), partitions(count) {}

  StoreCore& core;
  const Control control;
  const std::size_t partitions;
  std::atomic<std::uint64_t> rows = 0;
  std::atomic<std::uint64_t> bytes = 0;
  std::atomic<std::size_t> partitions_done = 0;
  std::atomic<bool> stopped = false;
};

Watch::Watch(StoreCore& core, Control control, std::size_t partitions)
    : shared_(std::make_shared<Shared>(core, std::move(control), partitions)) {}

Watch Watch::for_worker() const {
  Watch copy = *this;
  copy.reports_ = false;
  return copy;
}

void Watch::check() const {
  shared_->core.check_open();
  if (reports_ && shared_->control.on_progress && !stopping()) {
    shared_->control.on_progress({.rows = shared_->rows,
                                  .bytes = shared_->bytes,
                                  .partitions_done = shared_->partitions_done,
                                  .partitions = shared_->partitions});
  }
  if (stopping() || shared_->core.computations().abandoned()) {
    fail(ErrorCode::cancelled, "the call was cancelled");
  }
}

bool Watch::stopping() const noexcept {
  return shared_->stopped || (shared_->control.cancel && shared_->control.cancel->cancelled());
}

void Watch::stop() const noexcept {
  shared_->stopped = true;
}

void Watch::add(std::uint64_t rows, std::uint64_t bytes) const noexcept {
  shared_->rows += rows;
  shared_->bytes += bytes;
}

void Watch::finish_partition() const noexcept {
  ++shared_->partitions_done;
}

}  // namespace colstash::detail
