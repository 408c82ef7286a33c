#include "blockstore/tasks/workers.h"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace colstash::detail {
namespace {

// One call's tasks, and the threads that take them.
class Crew {
 public:
  Crew(std::size_t count, const CallWatch& watch,
       const std::function<void(std::size_t, const CallWatch&)>& task)
      : count_(count), watch_(watch), task_(task) {}

  void work(const CallWatch& watch) noexcept {
    attempt([&] {
      for (std::size_t number = next_++; number < count_; number = next_++) {
        watch.check();
        task_(number, watch);
      }
    });
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    ++left_;
    changed_.notify_one();
  }

  void wait_for(std::size_t helpers) {
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, kCheckInterval, [&] { return left_ == helpers; })) {
      lock.unlock();
      attempt([&] { watch_.check(); });
      lock.lock();
    }
  }

  void throw_first_failure() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

  template <class Action>
  void attempt(const Action& action) noexcept {
    try {
      action();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!failure_) {
        failure_ = std::current_exception();
      }
      watch_.stop();
    }
  }

 private:
  const std::size_t count_;
  const CallWatch& watch_;
  const std::function<void(std::size_t, const CallWatch&)>& task_;
  std::atomic<std::size_t> next_ = 0;

  std::mutex mutex_;  // guards the members below
  std::condition_variable changed_;
  std::size_t left_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void Workers::run(std::size_t count, const CallWatch& watch,
                  const std::function<void(std::size_t, const CallWatch&)>& task) {
  Crew crew(count, watch, task);
  Computations::Computation* const parent = computations_.current();
  const auto help = [&] {
    crew.attempt([&] {
      const Computations::Membership membership(computations_, parent);
      crew.work(watch.for_worker());
    });
    crew.leave();
  };

  std::vector<std::thread> helpers;
  while (helpers.size() + 1 < count && add_helper(std::cref(help), helpers)) {
  }
  crew.work(watch);
  crew.wait_for(helpers.size());
  for (std::thread& helper : helpers) {
    helper.join();
  }
  crew.throw_first_failure();
}

bool Workers::add_helper(std::function<void()> work, std::vector<std::thread>& helpers) noexcept {
  if (!borrow()) {
    return false;
  }
  try {
    helpers.emplace_back([this, work = std::move(work)] {
      work();
      ++spare_;
    });
    return true;
  } catch (const std::exception&) {  // the system has no thread to give, so fewer must do
    ++spare_;
    return false;
  }
}

bool Workers::borrow() noexcept {
  std::size_t spare = spare_;
  while (spare != 0 && !spare_.compare_exchange_weak(spare, spare - 1)) {
  }
  return spare != 0;
}

}  // namespace colstash::detail
