// What earlier runs of a job left of a stage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "blockstore/watch.h"
#include "colstash/job.h"
#include "colstash/saved.h"

namespace colstash::detail {

/// One request for a stage.
struct Stage {
  Stage(const std::string& job_directory, std::string stage_name,
        std::optional<std::size_t> partition_count, const StageOptions& options);

  std::string name;
  std::string directory;
  std::optional<std::size_t> partitions;  ///< Unset if the store cuts them from one stream.
  std::uint64_t key;                      ///< See Manifest::stage_key.
};

/// The files of a stage that are neither stale nor damaged.
struct StageCheckpoint {
  /// By partition. Those that must be computed have an empty `file`.
  std::vector<SavedBlock> blocks;
  /// Holds the records of those that are saved. Unset if they do not say.
  std::optional<Schema> schema;
  /// Whether the manifest lists just these blocks, so that nothing is left to compute or to save.
  bool finished = false;
};

/// Reads each file that it returns and checks its checksums. Damage is a warning, but a file from a
/// later release throws ErrorCode::unsupported. Changes nothing.
StageCheckpoint find_checkpoint(StoreCore& core, const Stage& stage, const Watch& watch);

}  // namespace colstash::detail
