// The stages of a job whose host computes and saves them, as Spark does. The host brings the rows
// and the files. These classes say what is stale, by the rules of every other job.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "blockstore/jobs/job_history.h"
#include "blockstore/tasks/computations.h"
#include "blockstore/tasks/lifetime.h"

namespace colstash::detail {

/// What the stages of one run have returned.
class HostedJob {
  friend class HostedStage;

  struct Returned {
    Lineage lineage;
    JobHistory::Moment began = 0;
  };

  Lifetime lifetime_;
  Computations computations_;
  JobHistory history_;
  std::mutex mutex_;  // guards the next
  std::map<std::string, Returned> returned_;
};

struct HostedStageOptions {
  std::string version{};
  std::map<std::string, std::string> fingerprint{};
  /// Datasets and files, with the host's own hashes for rows.
  std::optional<std::vector<Source>> inputs{};
  /// The stage whose function asks for this one. Its HostedStage must outlive this one.
  std::optional<std::string> asker{};
};

/// One request for a stage. The host must not have two at once for one name.
class HostedStage {
 public:
  HostedStage(std::shared_ptr<HostedJob> job, const std::string& name,
              const HostedStageOptions& options);

  /// Ends the request if what this run last made of the stage is not stale, and says whether it is.
  bool reuse(const FileDigest& digest_of);
  /// Why a checkpoint with this lineage is stale. Throws ErrorCode::corrupt.
  Change change_since(const std::vector<std::byte>& lineage, const FileDigest& digest_of);
  /// Ends the request with that checkpoint.
  void load(const std::vector<std::byte>& lineage);

  /// Says that the stage's function is about to run.
  void compute(const std::string& reason);
  /// Adds a file that it turns out to read. That counts only if it names no inputs.
  void note_file(const std::string& path, std::uint64_t digest);
  /// Adds a stage that it turns out to read.
  void note_stage(const std::string& name, std::uint64_t rows);
  /// Ends the request with rows that have this hash. Returns the lineage to save with them.
  std::vector<std::byte> finish(std::uint64_t rows);

 private:
  void record(const Lineage& lineage);

  const std::shared_ptr<HostedJob> job_;
  Stage stage_;
  JobHistory::Call call_;
};

}  // namespace colstash::detail
