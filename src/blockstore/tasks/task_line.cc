#include "blockstore/tasks/task_line.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace colstash::detail {

// Shared with the helpers, because a task may call the host, and the host end the line.
struct TaskLine::State {
  struct Place {
    std::shared_ptr<Task> task;
    bool done = false;
  };

  // Returns false if there is no task to begin. `lock` is held before and after.
  bool run_next(std::unique_lock<std::mutex>& lock) {
    if (ended || begun == places.size()) {
      return false;
    }
    Place& place = places[begun++];  // which stays where it is until it is done
    lock.unlock();
    place.task->run();
    lock.lock();
    place.done = true;
    changed.notify_one();
    return true;
  }

  void help() {
    std::unique_lock lock(mutex);
    while (run_next(lock)) {
    }
    leaving.push_back(std::this_thread::get_id());
  }

  // Once they are joined, the store has their allowance back.
  void join_leavers() {
    std::vector<std::thread::id> ids;
    {
      const std::lock_guard lock(mutex);
      ids.assign(leaving.begin(), leaving.end());
      leaving.clear();
      leaving.reserve(helpers.size() + 1);  // so that help() need not allocate
    }
    for (const std::thread::id id : ids) {
      const auto helper = std::ranges::find(helpers, id, &std::thread::get_id);
      helper->join();
      helpers.erase(helper);
    }
  }

  std::vector<std::thread> helpers;  // the consumer's alone

  std::mutex mutex;  // guards the members below
  std::condition_variable changed;
  std::deque<Place> places;
  std::size_t begun = 0;  // the first so many places are running or done
  std::vector<std::thread::id> leaving;
  bool ended = false;
};

TaskLine::TaskLine(Workers& workers, const Lifetime& store)
    : workers_(workers), store_(store), state_(std::make_shared<State>()) {}

TaskLine::~TaskLine() {
  if (store_.forked()) {
    // Its threads and its lock are the parent's, and a task may have been caught half done.
    static_cast<void>(new std::shared_ptr<State>(std::move(state_)));  // NOLINT
    return;
  }
  {
    const std::lock_guard lock(state_->mutex);
    state_->ended = true;
    for (const State::Place& place : state_->places) {
      place.task->stop();
    }
  }
  for (std::thread& helper : state_->helpers) {
    helper.get_id() == std::this_thread::get_id() ? helper.detach() : helper.join();
  }
}

void TaskLine::push(std::shared_ptr<Task> task) {
  store_.check_not_forked();
  {
    const std::lock_guard lock(state_->mutex);
    state_->places.push_back({std::move(task)});
  }
  state_->join_leavers();
  workers_.add_helper([state = state_] { state->help(); }, state_->helpers);
}

std::shared_ptr<TaskLine::Task> TaskLine::pop(const CallWatch& watch) {
  store_.check_not_forked();
  State& state = *state_;
  std::unique_lock lock(state.mutex);
  const auto is_ready = [&] { return state.begun == 0 || state.places.front().done; };
  while (!is_ready()) {
    if (!state.run_next(lock) && !state.changed.wait_for(lock, kCheckInterval, is_ready)) {
      lock.unlock();
      watch.check();
      lock.lock();
    }
  }
  std::shared_ptr<Task> task = std::move(state.places.front().task);
  state.places.pop_front();
  state.begun -= state.begun != 0 ? 1 : 0;
  return task;
}

}  // namespace colstash::detail
