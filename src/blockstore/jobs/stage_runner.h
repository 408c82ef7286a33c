// Making a stage's dataset, from its checkpoint and from its function.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "blockstore/datasets/dataset_plan.h"
#include "blockstore/jobs/job_board.h"
#include "blockstore/jobs/stage_checkpoint.h"
#include "blockstore/jobs/stage_saver.h"
#include "colstash/job.h"

namespace colstash::detail {

struct StageRun {
  Dataset dataset;
  Outcome outcome;
  std::shared_ptr<const Sources> sources;
};

/// Used once, by the thread that has the stage's turn. Its arguments must outlive it.
class StageRunner {
 public:
  /// Looks for the checkpoint. See find_checkpoint() for `current`.
  StageRunner(const std::shared_ptr<StoreCore>& core, const std::shared_ptr<JobBoard>& board,
              JobHistory::Call& call, const StageOptions& options, const Sources* current);

  StageRun run(const std::function<void(StageOutput&)>& compute);
  StageRun run(const ComputeFunction& compute);

 private:
  StageRun load();
  void start();
  Dataset compute_partitions(const ComputeFunction& compute);
  void save(const EntryPointer& entry);
  StageRun finish(const Dataset& dataset);
  Outcome outcome_of(const Dataset& dataset, const Schema& schema) const;
  DatasetPlan plan() const;

  const std::shared_ptr<StoreCore>& core_;
  const std::shared_ptr<JobBoard>& board_;
  JobHistory::Call& call_;
  const Stage& stage_;
  const StageOptions& options_;
  StageCheckpoint checkpoint_;
  std::shared_ptr<ReadLease> lease_;  // of the dataset that is being made
  std::shared_ptr<StageSaver> saver_;

  std::mutex mutex_;                // guards the next while partitions are computed
  std::vector<SavedBlock> blocks_;  // the rows and checksum of each, saved or not
};

}  // namespace colstash::detail
