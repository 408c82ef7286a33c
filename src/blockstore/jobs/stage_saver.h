// Saving a stage's blocks in the background, as they are computed.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "blockstore/cache/save_hold.h"
#include "blockstore/jobs/job_board.h"
#include "blockstore/jobs/stage_checkpoint.h"
#include "blockstore/saved/read_lease.h"
#include "blockstore/saved/save_directory.h"

namespace colstash::detail {

/// Its methods queue work for the store's background thread, and may be called from any thread.
/// A failure is posted on the board. Make it with std::make_shared.
class StageSaver : public std::enable_shared_from_this<StageSaver> {
 public:
  /// It goes on from what `checkpoint` has saved already. It takes `lease` once there is a
  /// manifest.
  StageSaver(std::shared_ptr<StoreCore> core, std::shared_ptr<JobBoard> board, const Stage& stage,
             const StageCheckpoint& checkpoint, std::shared_ptr<ReadLease> lease);

  /// Once its file is durable, that is the block's copy on disk. If it cannot be saved, the store
  /// keeps it. Waits for the save if the store is running out of room for blocks that are unsaved.
  void add(SaveHold hold, std::shared_ptr<const Sources> sources);
  /// After the last add(): writes the manifest, unless a block is missing from it.
  void commit(Schema schema, std::shared_ptr<const Sources> sources, const Outcome& outcome);

 private:
  void submit(std::function<void()> work);
  std::optional<Error> attempt(const std::function<void()>& work) const;
  void prepare();
  void note_sources(const std::shared_ptr<const Sources>& sources);
  void save(const SaveHold& hold, const std::shared_ptr<const Sources>& sources);
  void write_manifest_if_due();

  const std::shared_ptr<StoreCore> core_;
  const std::shared_ptr<JobBoard> board_;
  const std::string stage_;
  const bool partitioned_;
  const std::vector<std::uint64_t> item_numbers_;  // of a mapped stage
  const bool has_lookalikes_;
  std::atomic<std::size_t> unsaved_ = 0;  // blocks that were added, and that wait or have failed

  // Tasks run one at a time and in order, except on the callers' threads while the store is
  // closing.
  std::mutex mutex_;  // held by each task, and guards all below
  SaveDirectory directory_;
  std::vector<SavedBlock> blocks_;
  std::shared_ptr<const Sources> sources_;  // of those
  std::set<std::uint64_t> keys_;            // in their names
  std::shared_ptr<ReadLease> lease_;        // until it is taken
  std::optional<std::uint64_t> salt_;       // of the keys
  std::optional<std::pair<Schema, Outcome>> finished_;
  bool prepared_ = false;
  bool lineage_written_ = false;
};

}  // namespace colstash::detail
