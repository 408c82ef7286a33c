#include "blockstore/tasks/work_timer.h"

#include <sys/resource.h>

#include <algorithm>
#include <ctime>

namespace colstash::detail {

thread_local WorkTimer::Reading WorkTimer::left_out_;

WorkTimer::WorkTimer() noexcept : start_(read()) {}

WorkTimer::~WorkTimer() {
  const Reading own = since_start();
  left_out_.wall += own.wall;
  left_out_.processor += own.processor;
  left_out_.sleeps += own.sleeps;
  left_out_.preemptions += own.preemptions;
}

std::chrono::nanoseconds WorkTimer::elapsed() const noexcept {
  const Reading own = since_start();
  const bool only_preempted = own.sleeps == 0 && own.preemptions != 0;
  return std::max(only_preempted ? own.processor : own.wall, std::chrono::nanoseconds(0));
}

// Where the system keeps no counts they stay 0, and the wall's time is used.
WorkTimer::Reading WorkTimer::read() noexcept {
  timespec processor{};
  rusage usage{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &processor);
  getrusage(RUSAGE_THREAD, &usage);
  return {.wall = std::chrono::steady_clock::now().time_since_epoch() - left_out_.wall,
          .processor = std::chrono::seconds(processor.tv_sec) +
                       std::chrono::nanoseconds(processor.tv_nsec) - left_out_.processor,
          .sleeps = usage.ru_nvcsw - left_out_.sleeps,
          .preemptions = usage.ru_nivcsw - left_out_.preemptions};
}

WorkTimer::Reading WorkTimer::since_start() const noexcept {
  const Reading now = read();
  return {.wall = now.wall - start_.wall,
          .processor = now.processor - start_.processor,
          .sleeps = now.sleeps - start_.sleeps,
          .preemptions = now.preemptions - start_.preemptions};
}

}  // namespace colstash::detail
