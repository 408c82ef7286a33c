// Lets a binding say which files a stage's function opens, as it opens them.
#pragma once

#include <functional>
#include <string>

#include "blockstore/jobs/job_history.h"

namespace colstash::detail {

/// Makes a stage stale once the file or directory at a path differs from what it is now. An empty
/// path stands for files that cannot be examined, and makes it stale in any case. It may be called
/// from any thread, and does nothing once the stage has returned.
using FileFollower = std::function<void(const std::string& path)>;

/// Says, while it lives, that this thread runs the function of a stage.
class RunningStage {
 public:
  explicit RunningStage(const JobHistory::Call& call);
  RunningStage(const RunningStage&) = delete;
  RunningStage& operator=(const RunningStage&) = delete;
  ~RunningStage();

  /// That of this thread's innermost one. Throws ErrorCode::invalid_argument if it has none.
  static FileFollower file_follower();

 private:
  const JobHistory::Call& call_;
  const RunningStage* outer_;
};

}  // namespace colstash::detail
