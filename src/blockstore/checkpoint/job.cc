#include "colstash/job.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "blockstore/checkpoint/file_names.h"
#include "blockstore/checkpoint/job_board.h"
#include "blockstore/checkpoint/stage_runner.h"
#include "blockstore/checkpoint/store_files.h"
#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/store_core.h"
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
    directory_ = join_path(make_directories(*files_, root), escape_name(id));
    if (!has_real_directory(*files_, directory_)) {
      files_->make_directory(directory_, FileAccess::shared);
    }
    lock_ = DirectoryLock::try_take(files_, directory_);
    if (!lock_) {
      fail(ErrorCode::already_exists, "the job '", id, "' is already running in ", directory_,
           "; wait for it to end, or use another id");
    }
  }

  const StoreCore& core() const { return *core_; }
  const std::string& id() const { return board_->id(); }
  const std::string& directory() const { return directory_; }

  template <class Compute>
  Dataset stage(const std::string& name, std::optional<std::size_t> partitions,
                const Compute& compute, const StageOptions& options) {
    core_->check_open();
    const Stage stage(directory_, name, partitions, options);
    const JobBoard::Turn turn(*board_, name, options.control);
    if (std::optional<Dataset> earlier = find_staged(stage)) {
      return *std::move(earlier);
    }
    turn.start_over(options.control);
    Dataset dataset = StageRunner(core_, board_, stage, options).run(compute);
    const std::scoped_lock lock(mutex_);
    staged_.insert_or_assign(name, Staged{stage.key, dataset});
    return dataset;
  }

  void wait(const Control& control) { board().wait(control); }

  void end(bool succeeded, const Control& control) {
    std::optional<Error> failure;
    const bool was_running = board().end(control, [&](const std::optional<Error>& unreported) {
      failure = unreported;
      if (succeeded && !failure) {
        remove_stages(control);
      }
      lock_.reset();
      best_effort([&] { files_->remove_directory(directory_); });  // if it is empty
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
    std::uint64_t key;
    Dataset dataset;
  };

  // In a forked child, the board's lock and the background thread are the parent's.
  JobBoard& board() const {
    if (core_->forked()) {
      core_->check_open();
    }
    return *board_;
  }

  // What this job last made of the stage is forgotten unless it will do, as its files may now go.
  std::optional<Dataset> find_staged(const Stage& stage) {
    const std::scoped_lock lock(mutex_);
    const auto entry = staged_.find(stage.name);
    if (entry == staged_.end()) {
      return std::nullopt;
    }
    const auto& [key, dataset] = entry->second;
    if (key == stage.key && core_->index().find(dataset.name()) == detail::state_of(dataset)) {
      return dataset;
    }
    staged_.erase(entry);
    return std::nullopt;
  }

  void remove_stages(const Control& control) const {
    std::vector<std::string> stages;
    for (const std::string& name : files_->list(directory_)) {
      std::string path = join_path(directory_, name);
      if (name.ends_with(kStageSuffix) &&
          files_->status(path).kind == FileStatus::Kind::directory) {
        stages.push_back(std::move(path));
      }
    }
    std::ranges::sort(stages);
    // All of them first, so that a failure here leaves every checkpoint.
    const auto doomed = [&](const std::string& path) {
      return std::ranges::binary_search(stages, parent_path(path));
    };
    take_over_paths(core_, doomed, control);
    for (const std::string& path : stages) {
      SaveDirectory(files_, path, 0).remove_all();
    }
    // Or a power failure could bring back stages, and a later job with this id would load them.
    files_->sync_directory(directory_);
  }

  const std::shared_ptr<StoreCore> core_;
  const std::shared_ptr<FileSystem> files_;
  const std::shared_ptr<JobBoard> board_;
  std::string directory_;
  std::unique_ptr<DirectoryLock> lock_;  // until the job ends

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
  return state().stage(name, std::nullopt, compute, options);
}

Dataset Job::stage(const std::string& name, std::size_t partitions, const ComputeFunction& compute,
                   const StageOptions& options) {
  return state().stage(name, partitions, compute, options);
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
