// What a mapped stage makes its partitions from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "blockstore/jobs/lineage.h"
#include "blockstore/read/dataset_read.h"
#include "colstash/job.h"

namespace colstash::detail {

/// Gives each item a *number*: a hash of all that it counts by, and of how many equal items come
/// before it. That takes the place of the partition in the name of its file.
class StageItems {
 public:
  /// Examines the files that they name, leaving out the directory `skipped`.
  StageItems(const std::vector<StageItem>& items, const std::string& skipped,
             const CallWatch& watch);
  /// The partitions of a dataset, which it computes if they are missing.
  explicit StageItems(const DatasetRead& over);

  /// By position.
  const std::vector<std::uint64_t>& numbers() const { return numbers_; }
  std::optional<std::size_t> position_of(std::uint64_t number) const;
  /// The paths that they name, for a stage whose function asks for this one.
  const Sources& files() const { return files_; }
  /// A hash of the types of the dataset whose partitions they are, if any.
  std::optional<std::uint64_t> types() const { return types_; }

 private:
  void number(const std::vector<std::uint64_t>& hashes);

  std::vector<std::uint64_t> numbers_;
  std::unordered_map<std::uint64_t, std::size_t> positions_;
  Sources files_;
  std::optional<std::uint64_t> types_;
};

}  // namespace colstash::detail
