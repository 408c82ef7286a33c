#include "blockstore/jobs/stage_saver.h"

#include <algorithm>
#include <exception>
#include <new>

#include "blockstore/core/store_core.h"
#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/jobs/digest.h"
#include "blockstore/saved/saved_file.h"
#include "blockstore/saved/store_files.h"

namespace colstash::detail {
namespace {

// Blocks that wait to be saved cannot be dropped, so they need memory or spill files.
bool has_room_for_backlog(StoreCore& core) {
  const std::uint64_t limit = core.ledger().limit();
  return core.ledger().budget().used() <= limit / 2 || core.spill_directory().has_room(limit);
}

// As any key, it is never 0.
std::uint64_t salted(std::uint64_t key, std::uint64_t salt) {
  return std::max<std::uint64_t>(Digest().add(key).add(salt).value(), 1);
}

}  // namespace

StageSaver::StageSaver(std::shared_ptr<StoreCore> core, std::shared_ptr<JobBoard> board,
                       const Stage& stage, const StageCheckpoint& checkpoint,
                       std::shared_ptr<ReadLease> lease)
    : core_(std::move(core)),
      board_(std::move(board)),
      stage_(stage.name),
      partitioned_(stage.partitions.has_value()),
      item_numbers_(stage.item_numbers()),
      has_lookalikes_(checkpoint.has_lookalikes && !checkpoint.has_blocks()),
      directory_(core_->options().file_system, stage.directory, 0),
      blocks_(checkpoint.blocks),
      keys_(checkpoint.lineage.keys),
      lease_(std::move(lease)) {}

void StageSaver::add(SaveHold hold, std::shared_ptr<const Sources> sources) {
  ++unsaved_;
  submit([this, hold = std::move(hold), sources = std::move(sources)] {
    try {
      save(hold, sources);
    } catch (...) {
      hold.keep();
      throw;
    }
    --unsaved_;
    write_manifest_if_due();
  });
  if (!has_room_for_backlog(*core_)) {
    core_->background().catch_up();
  }
}

void StageSaver::commit(Schema schema, std::shared_ptr<const Sources> sources,
                        const Outcome& outcome) {
  submit([this, schema = std::move(schema), sources = std::move(sources), outcome] {
    note_sources(sources);
    finished_.emplace(schema, outcome);
    write_manifest_if_due();
  });
}

void StageSaver::submit(std::function<void()> work) {
  // Shared, so that the task can let go of it: whoever waits must find its hold released.
  auto task = [self = shared_from_this(),
               pending = std::make_shared<std::function<void()>>(std::move(work))] {
    std::unique_lock lock(self->mutex_);
    std::optional<Error> failure = self->attempt(*pending);
    lock.unlock();
    *pending = nullptr;
    self->board_->end_task(self->stage_, std::move(failure));
  };
  board_->begin_task(stage_);
  try {
    core_->background().submit(std::move(task));
  } catch (...) {
    board_->end_task(stage_, std::nullopt);
    throw;
  }
}

std::optional<Error> StageSaver::attempt(const std::function<void()>& work) const {
  const auto failure = [&](ErrorCode code, const char* cause, int error_number = 0) {
    return Error(code,
                 message("stage '", stage_, "' of job '", board_->id(),
                         "' could not be saved, and the next run will compute it: ", cause),
                 error_number);
  };
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return failure(error.code(), error.what(), error.error_number());
  } catch (const std::bad_alloc& error) {
    return failure(ErrorCode::out_of_memory, error.what());
  } catch (const std::exception& error) {
    return failure(ErrorCode::io, error.what());
  } catch (...) {
    return failure(ErrorCode::io, "an exception of an unknown type");
  }
}

void StageSaver::prepare() {
  if (prepared_) {
    return;
  }
  FileSystem& files = *core_->options().file_system;
  files.make_directory(directory_.path(), FileAccess::shared);
  // Even if the directories were there: the run that made them may have died before syncing them.
  const std::string job_directory = parent_path(directory_.path());
  files.sync_directory(job_directory);
  files.sync_directory(parent_path(job_directory));
  if (partitioned_ && !has_lookalikes_) {
    directory_.remove_temporaries();
  } else {
    tidy(core_, directory_, {});
  }
  // A file that had the name of one which stays for its readers would not count as a checkpoint.
  if (!old_manifest_names(files, directory_.path()).empty()) {
    salt_ = random_bits();
  }
  prepared_ = true;
}

// Sources only grow, so the most that have come are those of every block so far.
void StageSaver::note_sources(const std::shared_ptr<const Sources>& sources) {
  if (sources_ && sources_->size() >= sources->size()) {
    return;
  }
  sources_ = sources;
  const std::uint64_t key = salt_ ? salted(key_of(*sources), *salt_) : key_of(*sources);
  keys_.insert(key);
  directory_ = SaveDirectory(core_->options().file_system, directory_.path(), key);
  lineage_written_ = false;
}

void StageSaver::save(const SaveHold& hold, const std::shared_ptr<const Sources>& sources) {
  prepare();
  note_sources(sources);
  if (partitioned_ && !lineage_written_) {
    directory_.write_lineage(lineage_bytes({.sources = *sources_, .keys = keys_}));
    lineage_written_ = true;
  }
  const std::size_t partition = hold.partition();
  const std::size_t number = item_numbers_.empty() ? partition : item_numbers_[partition];
  const SavedBlock saved = directory_.add(hold.block(), number, [] {});
  // Part of one stream is of no use to the next run, so commit() is soon enough for its name.
  if (partitioned_) {
    directory_.sync();
  }
  blocks_.resize(std::max(blocks_.size(), partition + 1));
  blocks_[partition] = saved;
  hold.back_with(std::make_shared<SavedFile>(core_->options().file_system, directory_.path(), saved,
                                             Origin::this_process, lease_));
}

void StageSaver::write_manifest_if_due() {
  if (!finished_ || unsaved_ != 0) {
    return;
  }
  const auto& [schema, outcome] = *finished_;
  prepare();
  directory_.commit(schema, std::move(blocks_),
                    lineage_bytes({.sources = *sources_, .outcome = outcome}));
  // The stage is saved even without it. From here on only those who read may keep it.
  best_effort([&] { lease_->take(directory_.path()); });
  lease_.reset();
  tidy(core_, directory_, {});
}

}  // namespace colstash::detail
