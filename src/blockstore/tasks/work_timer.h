// Times a piece of work, apart from what else its thread does meanwhile.
#pragma once

#include <chrono>
#include <cstdint>

namespace colstash::detail {

/// Timers nest on their thread, and the life of an inner one is left out of the outer one's time.
/// So a timer that is never read marks a wait as no part of the work.
class WorkTimer {
 public:
  WorkTimer() noexcept;
  WorkTimer(const WorkTimer&) = delete;
  WorkTimer& operator=(const WorkTimer&) = delete;
  ~WorkTimer();

  /// The time so far, sleeps and I/O included. Time spent waiting for a core is left out, unless
  /// the thread has also slept: the two cannot be told apart then.
  std::chrono::nanoseconds elapsed() const noexcept;

 private:
  struct Reading {
    std::chrono::nanoseconds wall{};
    std::chrono::nanoseconds processor{};
    std::int64_t sleeps = 0;
    std::int64_t preemptions = 0;
  };

  /// The thread's totals, less those of the timers that have ended on it.
  static Reading read() noexcept;
  Reading since_start() const noexcept;

  static thread_local Reading left_out_;
  const Reading start_;
};

}  // namespace colstash::detail
