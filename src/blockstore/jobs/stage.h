// One request for a stage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "blockstore/core/dataset_map.h"
#include "blockstore/jobs/lineage.h"
#include "blockstore/jobs/stage_items.h"
#include "colstash/job.h"

namespace colstash::detail {

struct KnownDataset {
  Outcome outcome;
  std::size_t partitions;  ///< More than that means an append, and so another outcome.
};

/// The stages of a job, and the other datasets that have been named as their inputs.
using KnownDatasets = DatasetMap<KnownDataset>;

/// What a stage gives, apart from its options.
struct StageShape {
  std::optional<std::size_t> partitions{};
  const StageItems* items = nullptr;
  const Field* description = nullptr;
};

/// Which other stages a stage depends on.
enum class Dependence : std::uint8_t {
  named,    ///< Those among its inputs.
  earlier,  ///< All that return before it does.
  /// Those that are read before it returns. What was read before it began may be in a variable.
  read,
  /// The same where the host sees the function's variables. Of the reads before it began, those
  /// count that gave values to the job's own code, which may have put them out of sight.
  read_unseen,
};

/// A hash of the sizes and times of the files at a path, or kNoFile.
using FileDigest = std::function<std::uint64_t(const std::string& path)>;

struct Stage {
  /// Examines the inputs that `options` name. It reads the datasets that are not `known`.
  Stage(const std::string& job_directory, std::string stage_name, const StageShape& shape,
        const StageOptions& options, KnownDatasets& known);

  /// Makes it depend on these datasets and files, in this order, and on no other stage.
  void name_inputs(const std::vector<Source>& inputs);

  bool follows_reads() const { return dependence >= Dependence::read; }
  /// The partition that a file of this name would hold, if the stage has partitions of its own.
  std::optional<std::size_t> partition_in(std::string_view file) const;
  /// Empty unless it is mapped.
  std::vector<std::uint64_t> item_numbers() const;

  std::string name;
  std::string directory;
  std::optional<std::size_t> partitions;  ///< Unset if the store cuts them from one stream.
  const StageItems* items;                ///< Null unless it is mapped.
  const Field* description;               ///< Of its C++ type, if it has one.
  Sources declared;
  Dependence dependence;
  FileDigest digest_of_file;

  /// All that a checkpoint of version 1 recorded.
  std::uint64_t key_in_version_1;
  /// An input that it names, and that may differ from what such a checkpoint was made from.
  Change change_since_version_1;
};

}  // namespace colstash::detail
