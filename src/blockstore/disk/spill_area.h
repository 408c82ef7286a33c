// A store's spill directory, until the store is closed.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include "blockstore/disk/spill_directory.h"
#include "blockstore/tasks/lifetime.h"

namespace colstash::detail {

/// Every method may be called from any thread.
class SpillArea {
 public:
  explicit SpillArea(SpillOptions options) : directory_(std::move(options)) {}

  /// Throws ErrorCode::closed.
  SpillDirectory directory() const {
    const std::lock_guard lock(mutex_);
    if (!directory_) {
      fail_closed();
    }
    return *directory_;
  }

  /// False once it is closed.
  bool has_room(std::uint64_t bytes) const {
    const std::lock_guard lock(mutex_);
    return directory_ && directory_->has_room(bytes);
  }

  void close() {
    std::optional<SpillDirectory> closing;  // removed once the lock is released
    const std::lock_guard lock(mutex_);
    closing.swap(directory_);
  }

 private:
  mutable std::mutex mutex_;  // guards the next
  std::optional<SpillDirectory> directory_;
};

}  // namespace colstash::detail
