// The threads that help a call on a dataset.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <thread>
#include <vector>

#include "blockstore/tasks/call_watch.h"
#include "blockstore/tasks/computations.h"

namespace colstash::detail {

/// Threads last only as long as they have work, so an idle store has none. All calls share
/// one allowance, and a call that gets none of it still runs, on its own thread: so a computation
/// may read other datasets without waiting for a free worker.
class Workers {
 public:
  /// `threads` counts the caller's.
  Workers(std::size_t threads, Computations& computations)
      : spare_(threads - 1), computations_(computations) {}

  /// Calls `task` for each number below `count`, starting them in order. After the first exception
  /// it stops `watch`, waits for the tasks that are running, and throws that one.
  void run(std::size_t count, const CallWatch& watch,
           const std::function<void(std::size_t, const CallWatch&)>& task);

  /// Runs `work`, which must not throw, on a new thread that counts against the allowance until
  /// `work` returns, and adds that to `helpers`. Returns false if there is none to be had. The
  /// thread must be joined, unless `work` itself keeps the store alive.
  bool add_helper(std::function<void()> work, std::vector<std::thread>& helpers) noexcept;

 private:
  bool borrow() noexcept;

  std::atomic<std::size_t> spare_;
  Computations& computations_;
};

}  // namespace colstash::detail
