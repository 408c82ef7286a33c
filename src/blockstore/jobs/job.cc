#include "colstash/job.h"

#include <map>
#include <mutex>

#include "blockstore/core/store_core.h"
#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/jobs/job_board.h"
#include "blockstore/jobs/job_files.h"
#include "blockstore/jobs/stage_runner.h"
#include "blockstore/saved/file_names.h"
#include "blockstore/saved/old_manifests.h"
#include "colstash/store.h"

namespace colstash {
namespace detail {

class JobState {
 public:
  JobState(std::shared_ptr<StoreCore> core, const std::string& root, const std::string& id)
      : core_(std::move(core)),
        files_(core_->options().file_system),
        board_(std::make_shared<JobBoard>(id)) {
    core_->check_open();
    if (id.empty()) {
      fail(ErrorCode::invalid_argument, "the id of a job is empty");
    }
    const std::string resolved = make_directories(*files_, root);
    tidy_finished_jobs(files_, resolved);
    directory_ = join_path(resolved, escape_name(id));
    lock_directory();
    if (!lock_) {
      fail(ErrorCode::already_exists, "the job '", id, "' is already running in ", directory_,
           "; wait for it to end, or use another id");
    }
  }

  const StoreCore& core() const { return *core_; }
  const std::string& id() const { return board_->id(); }
  const std::string& directory() const { return directory_; }

  template <class Compute>
  Dataset stage(const std::string& name, const StageShape& shape, const Compute& compute,
                const StageOptions& options) {
    core_->check_open();
    const Stage stage(directory_, name, shape, options, known_);
    const JobBoard::Turn turn(*board_, name, options.control);
    JobHistory::Call call(*history_, stage, board_->asker(), core_->watch(options.control));

    std::optional<Staged> staged = find_staged(call);
    if (!staged || !is_in_store(staged->run.dataset)) {
      forget_staged(name);  // since its files may now go
      board_->start_over(name, options.control);
      StageRunner runner(core_, board_, call, options,
                         staged ? staged->run.sources.get() : nullptr);
      staged = Staged{runner.run(compute), call.began(), stage.item_numbers()};
      const Dataset& result = staged->run.dataset;
      known_.add(state_of(result), {staged->run.outcome, result.partitions()});
      const std::scoped_lock lock(mutex_);
      staged_.emplace(name, *staged);
    }
    call.finish(staged->run.outcome, *staged->run.sources);
    listen_to(staged->run.dataset, name);
    return staged->run.dataset;
  }

  Dataset map(const std::string& name, const std::vector<StageItem>& list,
              const ComputeFunction& compute, const StageOptions& options,
              const Field* description) {
    core_->check_open();
    const StageItems items(list, directory_, core_->watch(options.control));
    return stage(name, {.items = &items, .description = description}, compute, options);
  }

  Dataset map(const std::string& name, const Dataset& over, const Job::MapFunction& compute,
              const StageOptions& options, const Field* description) {
    core_->check_open();
    const DatasetRead read(unheard(over), options.control);
    const StageItems items(read);
    const bool has_columns = read.schema(true) != Schema{.type = Type::record};
    const CallWatch watch = read.core().watch({options.control.cancel});
    const ComputeFunction from_block = [&](std::size_t partition, PartitionOutput& output) {
      const Block block = block_of(read.pin(partition, Access::narrow, watch));
      if (has_columns || block.count() != 0) {
        compute(partition, block, output);
      } else {
        output.write_nothing();
      }
    };
    return stage(name, {.items = &items, .description = description}, from_block, options);
  }

  Change why_computed(const std::string& name) const {
    core_->check_not_forked();
    return history_->reason(name);
  }

  void wait(const Control& control) { board().wait(control); }

  void end(bool succeeded, const Control& control) {
    std::optional<Error> failure;
    const bool was_running = board().end(control, [&](const std::optional<Error>& unreported) {
      failure = unreported;
      if (succeeded && !failure) {
        remove_checkpoints(core_, directory_, control);
      }
      lock_.reset();
      staged_.clear();
      tidy_job_after_readers(files_, directory_);
    });
    if (failure) {
      throw Error(*failure);
    }
    if (succeeded && !was_running) {
      board_->fail_ended();
    }
  }

 private:
  struct Staged {
    StageRun run;
    JobHistory::Moment began;
    std::vector<std::uint64_t> items;
  };

  void listen_to(const Dataset& dataset, const std::string& stage) const {
    const auto listener = [history = std::weak_ptr(history_), stage](Learnt learnt) {
      if (const std::shared_ptr<JobHistory> alive = history.lock()) {
        alive->note_read(stage, learnt);
      }
    };
    core_->read_listeners().set(state_of(dataset), listener);
  }

  // The last reader of an earlier run may remove the directory at any time until it is locked.
  void lock_directory() {
    do {
      if (!has_real_directory(*files_, directory_)) {
        files_->make_directory(directory_, FileAccess::shared);
      }
      lock_ = DirectoryLock::take_after_tidying(files_, directory_, [] {});
    } while (!lock_ && !has_real_directory(*files_, directory_));
  }

  // In a forked child, the job's locks and the background thread are the parent's.
  JobBoard& board() const {
    core_->check_not_forked();
    return *board_;
  }

  // What this job last made of the stage, unless that is stale.
  std::optional<Staged> find_staged(const JobHistory::Call& call) {
    std::unique_lock lock(mutex_);
    const auto entry = staged_.find(call.stage().name);
    if (entry == staged_.end()) {
      return std::nullopt;
    }
    const Staged& staged = entry->second;  // which only the holder of the turn changes
    lock.unlock();
    const bool is_stale = staged.items != call.stage().item_numbers() ||
                          call.change_since(staged.began, *staged.run.sources);
    return is_stale ? std::nullopt : std::optional(staged);
  }

  void forget_staged(const std::string& name) {
    std::unique_lock lock(mutex_);
    const auto entry = staged_.extract(name);
    lock.unlock();
    if (entry) {  // The job may still be reading it, so it is not to be replaced.
      core_->stage_directories().add(state_of(entry.mapped().run.dataset), {});
    }
  }

  bool is_in_store(const Dataset& dataset) const {
    return core_->catalog().find(dataset.name()) == state_of(dataset);
  }

  const std::shared_ptr<StoreCore> core_;
  const std::shared_ptr<FileSystem> files_;
  const std::shared_ptr<JobBoard> board_;
  std::string directory_;
  std::unique_ptr<DirectoryLock> lock_;  // until the job ends
  const std::shared_ptr<JobHistory> history_ = std::make_shared<JobHistory>();
  KnownDatasets known_;

  std::mutex mutex_;  // guards the next
  std::map<std::string, Staged> staged_;
};

}  // namespace detail

// NOLINTNEXTLINE(readability-make-member-function-const): the job adds to the store.
Job Store::job(const std::string& directory, const std::string& id) {
  return Job(std::make_unique<detail::JobState>(core(), directory, id));
}

Job::Job(std::unique_ptr<detail::JobState> state) : state_(std::move(state)) {}

Job::Job(Job&& other) noexcept = default;

Job& Job::operator=(Job&& other) noexcept {
  Job replaced(std::move(other));
  state_.swap(replaced.state_);
  return *this;
}

Job::~Job() {
  if (!state_) {
    return;
  }
  if (state_->core().forked()) {
    // Destroying a condition variable that the parent's threads were waiting on would hang.
    [[maybe_unused]] const detail::JobState* abandoned = state_.release();
    return;
  }
  try {
    close();
  } catch (const std::exception& error) {
    state_->core().warn(error.what());
  }
}

Dataset Job::stage(const std::string& name, const std::function<void(StageOutput&)>& compute,
                   const StageOptions& options) {
  return state().stage(name, {}, compute, options);
}

Dataset Job::stage(const std::string& name, std::size_t partitions, const ComputeFunction& compute,
                   const StageOptions& options) {
  return state().stage(name, {.partitions = partitions}, compute, options);
}

Dataset Job::typed_stage(const std::string& name, const std::function<void(StageOutput&)>& compute,
                         const StageOptions& options, const Field& description) {
  return state().stage(name, {.description = &description}, compute, options);
}

Dataset Job::typed_stage(const std::string& name, std::size_t partitions,
                         const ComputeFunction& compute, const StageOptions& options,
                         const Field& description) {
  return state().stage(name, {.partitions = partitions, .description = &description}, compute,
                       options);
}

Dataset Job::map(const std::string& name, const std::vector<StageItem>& items,
                 const ComputeFunction& compute, const StageOptions& options) {
  return state().map(name, items, compute, options, nullptr);
}

Dataset Job::map(const std::string& name, const Dataset& over, const MapFunction& compute,
                 const StageOptions& options) {
  return state().map(name, over, compute, options, nullptr);
}

Dataset Job::typed_map(const std::string& name, const std::vector<StageItem>& items,
                       const ComputeFunction& compute, const StageOptions& options,
                       const Field& description) {
  return state().map(name, items, compute, options, &description);
}

Dataset Job::typed_map(const std::string& name, const Dataset& over, const MapFunction& compute,
                       const StageOptions& options, const Field& description) {
  return state().map(name, over, compute, options, &description);
}

std::optional<std::string> Job::why_computed(const std::string& name) const {
  return state().why_computed(name);
}

void Job::wait(const Control& control) {
  state().wait(control);
}

void Job::succeed(const Control& control) {
  state().end(true, control);
}

void Job::close(const Control& control) {
  state().end(false, control);
}

const std::string& Job::id() const {
  return state().id();
}

const std::string& Job::directory() const {
  return state().directory();
}

detail::JobState& Job::state() const {
  if (!state_) {
    detail::fail(ErrorCode::invalid_argument, "the job has been moved from");
  }
  return *state_;
}

}  // namespace colstash
