// Making a stage's dataset, from its checkpoint and from its function.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "blockstore/checkpoint/job_board.h"
#include "blockstore/checkpoint/stage_checkpoint.h"
#include "blockstore/dataset_plan.h"
#include "colstash/job.h"

namespace colstash::detail {

/// Used once, by the thread that has the stage's turn. Its arguments must outlive it.
class StageRunner {
 public:
  /// Looks for the checkpoint.
  StageRunner(const std::shared_ptr<StoreCore>& core, const std::shared_ptr<JobBoard>& board,
              const Stage& stage, const StageOptions& options);

  Dataset run(const std::function<void(StageOutput&)>& compute);
  Dataset run(const ComputeFunction& compute);

 private:
  std::string dataset_name() const;
  DatasetPlan plan() const;

  const std::shared_ptr<StoreCore>& core_;
  const std::shared_ptr<JobBoard>& board_;
  const Stage& stage_;
  const StageOptions& options_;
  StageCheckpoint checkpoint_;
};

}  // namespace colstash::detail
