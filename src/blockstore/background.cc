#include "blockstore/background.h"

#include <condition_variable>
#include <deque>
#include <utility>

namespace colstash::detail {

// Shared with the thread, because a task may hold the last reference to the store.
struct Background::Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::function<void()>> tasks;
  bool ending = false;

  std::function<void()> take() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return ending || !tasks.empty(); });
    if (tasks.empty()) {
      return nullptr;
    }
    std::function<void()> task = std::move(tasks.front());
    tasks.pop_front();
    return task;
  }
};

void Background::submit(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  if (!threaded_ || finished_) {
    lock.unlock();
    task();
    return;
  }
  if (!thread_.joinable()) {
    queue_ = std::make_shared<Queue>();
    thread_ = std::thread([queue = queue_] {
      while (const std::function<void()> next = queue->take()) {
        next();
      }
    });
  }
  const std::lock_guard queue_lock(queue_->mutex);
  queue_->tasks.push_back(std::move(task));
  queue_->changed.notify_one();
}

void Background::finish() {
  std::unique_lock lock(mutex_);
  finished_ = true;
  std::thread thread = std::move(thread_);
  lock.unlock();
  if (!thread.joinable()) {
    return;
  }
  {
    const std::lock_guard queue_lock(queue_->mutex);
    queue_->ending = true;
    queue_->changed.notify_one();
  }
  if (thread.get_id() == std::this_thread::get_id()) {
    thread.detach();
  } else {
    thread.join();
  }
}

}  // namespace colstash::detail
