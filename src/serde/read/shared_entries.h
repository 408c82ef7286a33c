// Lets several scans of one block, on any threads, decode each of its dictionaries once.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "colstash/column.h"
#include "serde/read/read_plan.h"
#include "serde/read/shared_value_cache.h"

namespace colstash::detail {

/// The scans must be of one handle to the block, and their batches exported.
class SharedEntries {
 public:
  /// The entries that `plan` makes of dictionary `id`. Calls `read` unless they are at hand.
  template <class Read>
  std::shared_ptr<const Column> find(const ReadPlan& plan, std::uint64_t id, Read read) {
    const std::lock_guard lock(mutex_);
    Latest& latest = latest_[plan.stored];
    if (!latest.entries || latest.id != id || latest.entries->field() != *plan.wanted) {
      latest = {id, read()};
    }
    return latest.entries;
  }

  const std::shared_ptr<SharedValueCache>& values() const { return values_; }

 private:
  struct Latest {
    std::uint64_t id = 0;
    std::shared_ptr<const Column> entries;
  };

  std::recursive_mutex mutex_;  // entries may have dictionaries of their own
  std::unordered_map<const Field*, Latest> latest_;
  std::shared_ptr<SharedValueCache> values_ = std::make_shared<SharedValueCache>();
};

}  // namespace colstash::detail
