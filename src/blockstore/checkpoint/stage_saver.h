// Saving a stage's blocks in the background, as they are computed.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "blockstore/block_hold.h"
#include "blockstore/checkpoint/job_board.h"
#include "blockstore/checkpoint/save_directory.h"
#include "blockstore/checkpoint/stage_checkpoint.h"

namespace colstash::detail {

/// Its methods queue work for the store's background thread, and may be called from any thread.
/// A failure is posted on the board. Make it with std::make_shared.
class StageSaver : public std::enable_shared_from_this<StageSaver> {
 public:
  /// `blocks` are those that are saved already, as in StageCheckpoint.
  StageSaver(std::shared_ptr<StoreCore> core, std::shared_ptr<JobBoard> board, Stage stage,
             std::vector<SavedBlock> blocks);

  /// Once its file is durable, that is the block's copy on disk. If it cannot be saved, the store
  /// keeps it. Waits for the save if the store is running out of room for blocks that are unsaved.
  void add(BlockHold hold);
  /// After the last add(): writes the manifest, unless a block is missing from it.
  void commit(Schema schema);

 private:
  void submit(std::function<void()> work);
  std::optional<Error> attempt(const std::function<void()>& work) const;
  void prepare();
  void save(const BlockHold& hold);

  const std::shared_ptr<StoreCore> core_;
  const std::shared_ptr<JobBoard> board_;
  const Stage stage_;
  const SaveDirectory directory_;

  // Tasks run one at a time, except on the callers' threads while the store is closing.
  std::mutex mutex_;  // held by each task, and guards all below
  std::vector<SavedBlock> blocks_;
  bool prepared_ = false;
  bool failed_ = false;
};

}  // namespace colstash::detail
