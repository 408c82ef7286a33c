// Tasks whose results one consumer takes in order, and that spare threads run ahead of it.
#pragma once

#include <cstddef>
#include <memory>

#include "blockstore/tasks/call_watch.h"
#include "blockstore/tasks/lifetime.h"
#include "blockstore/tasks/workers.h"

namespace colstash::detail {

/// For one thread at a time. A helper ends as soon as it finds no task to begin, so a consumer that
/// is slow or idle holds none of the store's threads.
class TaskLine {
 public:
  class Task {
   public:
    virtual ~Task() = default;
    /// Called at most once, on any thread. The task must keep the store alive.
    virtual void run() noexcept = 0;
    /// Asks run() to return soon. Called from the consumer's thread.
    virtual void stop() noexcept = 0;
  };

  /// Both must outlive it.
  TaskLine(Workers& workers, const Lifetime& store);
  TaskLine(const TaskLine&) = delete;
  TaskLine& operator=(const TaskLine&) = delete;
  /// Stops the tasks, and waits for those that are running. In a forked child it touches none.
  ~TaskLine();

  /// Adds a task at the end, and a helper if there is one to spare.
  void push(std::shared_ptr<Task> task);
  /// Removes the first task, once it has run; or at once if it has not begun, and then it never
  /// will. While it waits, it runs later ones. Throws what `watch` does.
  std::shared_ptr<Task> pop(const CallWatch& watch);

 private:
  struct State;

  Workers& workers_;
  const Lifetime& store_;
  std::shared_ptr<State> state_;
};

}  // namespace colstash::detail
