#include "blockstore/checkpoint/stage_saver.h"

#include <algorithm>
#include <exception>
#include <new>
#include <utility>

#include "blockstore/checkpoint/saved_file.h"
#include "blockstore/checkpoint/store_files.h"
#include "blockstore/disk/paths.h"
#include "blockstore/spilled_block.h"
#include "blockstore/store_core.h"

namespace colstash::detail {
namespace {

// Blocks that wait to be saved cannot be dropped, so they need memory or spill files.
bool has_room_for_backlog(StoreCore& core) {
  const std::uint64_t limit = core.ledger().limit();
  return core.ledger().budget().used() <= limit / 2 || has_room(core.spill_directory(), limit);
}

}  // namespace

StageSaver::StageSaver(std::shared_ptr<StoreCore> core, std::shared_ptr<JobBoard> board,
                       Stage stage, std::vector<SavedBlock> blocks)
    : core_(std::move(core)),
      board_(std::move(board)),
      stage_(std::move(stage)),
      directory_(core_->options().file_system, stage_.directory, stage_.key),
      blocks_(std::move(blocks)) {}

void StageSaver::add(BlockHold hold) {
  submit([this, hold = std::move(hold)] {
    try {
      save(hold);
    } catch (...) {
      failed_ = true;
      hold.keep();
      throw;
    }
  });
  if (!has_room_for_backlog(*core_)) {
    core_->background().catch_up();
  }
}

void StageSaver::commit(Schema schema) {
  submit([this, schema = std::move(schema)] {
    if (!failed_) {
      prepare();
      directory_.commit(schema, std::move(blocks_));
      tidy(core_, directory_, {});
    }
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
    self->board_->end_task(self->stage_.name, std::move(failure));
  };
  board_->begin_task(stage_.name);
  try {
    core_->background().submit(std::move(task));
  } catch (...) {
    board_->end_task(stage_.name, std::nullopt);
    throw;
  }
}

std::optional<Error> StageSaver::attempt(const std::function<void()>& work) const {
  const auto failure = [&](ErrorCode code, const char* cause) {
    return Error(code, message("stage '", stage_.name, "' of job '", board_->id(),
                               "' could not be saved, and the next run will compute it: ", cause));
  };
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return failure(error.code(), error.what());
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
  files.make_directory(stage_.directory, FileAccess::shared);
  // Even if the directories were there: the run that made them may have died before syncing them.
  const std::string job_directory = parent_path(stage_.directory);
  files.sync_directory(job_directory);
  files.sync_directory(parent_path(job_directory));
  if (stage_.partitions) {
    directory_.remove_temporaries();
  } else {
    tidy(core_, directory_, {});
  }
  prepared_ = true;
}

void StageSaver::save(const BlockHold& hold) {
  prepare();
  const std::size_t partition = hold.partition();
  const SavedBlock saved = directory_.add(hold.block(), partition, [] {});
  // Part of one stream is of no use to the next run, so commit() is soon enough for its name.
  if (stage_.partitions) {
    directory_.sync();
  }
  blocks_.resize(std::max(blocks_.size(), partition + 1));
  blocks_[partition] = saved;
  hold.back_with(std::make_shared<SavedFile>(core_->options().file_system, stage_.directory, saved,
                                             Origin::this_process));
}

}  // namespace colstash::detail
