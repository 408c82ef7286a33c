#include "blockstore/tasks/computations.h"

#include <algorithm>
#include <unordered_set>
#include <utility>
#include <vector>

#include "blockstore/tasks/work_timer.h"

namespace colstash::detail {

struct Computations::Computation {
  BlockId id;
  CallWatch watch;
  Computation* parent = nullptr;  // which it is part of, and which outlasts its run
  /// What its threads are running or waiting for. These edges never form a cycle.
  std::vector<const Computation*> needs{};
  bool ended = false;
  Result result{};  // null if it failed
};

namespace {

using Computation = Computations::Computation;

// The chain of blocks by which `from` needs `to`, or nothing if it does not.
std::string chain(const Computation& from, const Computation& to,
                  std::unordered_set<const Computation*>& seen) {
  if (&from == &to) {
    return from.id.to_string();
  }
  for (const Computation* next : from.needs) {
    if (!seen.insert(next).second) {
      continue;
    }
    if (const std::string rest = chain(*next, to, seen); !rest.empty()) {
      return message(from.id.to_string(), " needs ", rest);
    }
  }
  return {};
}

void refuse_cycle(const Computation& waiter, const Computation& awaited) {
  std::unordered_set<const Computation*> seen;
  if (const std::string cycle = chain(awaited, waiter, seen); !cycle.empty()) {
    fail(ErrorCode::invalid_argument, "the computations form a cycle: ", cycle, " needs ",
         awaited.id.to_string());
  }
}

}  // namespace

// An edge of the graph. It is made under the lock, and takes the lock to end.
class Computations::Dependence {
 public:
  Dependence(std::mutex& mutex, Computation* from, const Computation* to)
      : mutex_(mutex), from_(from), to_(to) {
    if (from_ != nullptr) {
      from_->needs.push_back(to_);
    }
  }
  Dependence(const Dependence&) = delete;
  Dependence& operator=(const Dependence&) = delete;
  ~Dependence() {
    if (from_ != nullptr) {
      const std::lock_guard lock(mutex_);
      from_->needs.erase(std::ranges::find(from_->needs, to_));
    }
  }

 private:
  std::mutex& mutex_;
  Computation* from_;
  const Computation* to_;
};

Computations::Membership::Membership(Computations& all, Computation* computation)
    : all_(all), before_(all.set_current(computation)) {}

Computations::Membership::~Membership() {
  all_.set_current(before_);
}

Computations::Result Computations::share(const void* dataset, const BlockId& id,
                                         const CallWatch& watch,
                                         const std::function<Result()>& compute) {
  const Key key(dataset, id.partition, id.dataset);
  while (true) {
    std::shared_ptr<Computation> computation;  // may hold a pin, so it outlives the lock
    std::unique_lock lock(mutex_);
    Computation* const parent = current_locked();
    const auto found = by_block_.find(key);
    const bool leading = found == by_block_.end();
    if (leading) {
      computation = std::make_shared<Computation>(Computation{id, watch, parent});
      by_block_.emplace(key, computation);
      ++under_way_;
    } else {
      computation = found->second;
      if (parent != nullptr) {
        refuse_cycle(*parent, *computation);
      }
    }
    const Dependence dependence(mutex_, parent, computation.get());
    lock.unlock();
    if (leading) {
      return lead(key, computation, compute);
    }
    wait_for(*computation, watch);
    if (computation->result) {
      return computation->result;
    }
  }
}

Computations::Result Computations::lead(const Key& key,
                                        const std::shared_ptr<Computation>& computation,
                                        const std::function<Result()>& compute) {
  const auto end = [&](const Result& result) {
    const std::lock_guard lock(mutex_);
    computation->result = result;
    computation->ended = true;
    by_block_.erase(key);
    --under_way_;
    ended_.notify_all();
  };
  Result result;
  try {
    const Membership membership(*this, computation.get());
    result = compute();
  } catch (...) {
    end(nullptr);
    throw;
  }
  end(result);
  return result;
}

void Computations::wait_for(const Computation& computation, const CallWatch& watch) {
  const WorkTimer waiting;
  while (true) {
    std::unique_lock lock(mutex_);
    if (ended_.wait_for(lock, kCheckInterval, [&] { return computation.ended; })) {
      return;
    }
    lock.unlock();
    watch.check();
  }
}

Computation* Computations::current() {
  const std::lock_guard lock(mutex_);
  return current_locked();
}

bool Computations::abandoned() {
  if (under_way_ == 0) {
    return false;
  }
  const std::lock_guard lock(mutex_);
  for (const Computation* part = current_locked(); part != nullptr; part = part->parent) {
    if (part->watch.stopping()) {
      return true;
    }
  }
  return false;
}

Computation* Computations::current_locked() const {
  const auto found = by_thread_.find(std::this_thread::get_id());
  return found == by_thread_.end() ? nullptr : found->second;
}

// Returns the one before.
Computation* Computations::set_current(Computation* computation) {
  const std::lock_guard lock(mutex_);
  Computation* const before = current_locked();
  if (computation != nullptr) {
    by_thread_[std::this_thread::get_id()] = computation;
  } else {
    by_thread_.erase(std::this_thread::get_id());
  }
  return before;
}

}  // namespace colstash::detail
