// Running a measurement in a process of its own, so that it starts with no memory touched and its
// peak is its own.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace persist_count {

inline constexpr int kBadData = 1;
inline constexpr int kBadUsage = 2;

/// Thrown once a child has failed, and has itself said why.
struct ChildFailed {
  int status;
};

/// Runs `task`. If it throws, says why on standard error and returns the exit status for that.
int exit_status_of(const std::function<void()>& task);

/// Runs `task` in a forked child, and copies back what it left in `result`. The caller must have
/// no other threads.
void run_isolated(std::span<std::byte> result, const std::function<void()>& task);

}  // namespace persist_count
