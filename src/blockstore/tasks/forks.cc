#include "blockstore/tasks/forks.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <new>
#include <unordered_set>

namespace colstash::detail {
namespace {

class Forks {
 public:
  // Never destroyed, since a store may outlive the statics.
  static Forks& instance() {
    static Forks* const kForks = new Forks();
    return *kForks;
  }

  std::atomic<pid_t> process = getpid();
  std::atomic<std::uint64_t> count = 0;
  std::mutex mutex;  // guards the next
  std::unordered_set<std::mutex*> held;

 private:
  Forks() {
    const auto in_child = [] {
      instance().process = getpid();
      unlock_all();
    };
    if (pthread_atfork(lock_all, unlock_all, in_child) != 0) {
      throw std::bad_alloc();
    }
  }

  static void lock_all() {
    Forks& forks = instance();
    forks.mutex.lock();
    for (std::mutex* each : forks.held) {
      each->lock();
    }
    ++forks.count;
  }

  static void unlock_all() {
    Forks& forks = instance();
    for (std::mutex* each : forks.held) {
      each->unlock();
    }
    forks.mutex.unlock();
  }
};

}  // namespace

pid_t this_process() noexcept {
  return Forks::instance().process;
}

std::uint64_t forks_so_far() noexcept {
  return Forks::instance().count;
}

HeldAcrossForks::HeldAcrossForks(std::mutex& mutex) : mutex_(mutex) {
  const std::lock_guard lock(Forks::instance().mutex);
  Forks::instance().held.insert(&mutex_);
}

HeldAcrossForks::~HeldAcrossForks() {
  const std::lock_guard lock(Forks::instance().mutex);
  Forks::instance().held.erase(&mutex_);
}

}  // namespace colstash::detail
