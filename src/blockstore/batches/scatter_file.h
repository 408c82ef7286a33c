// A spill file that takes the rows of a shuffle in any order, and gives them back in theirs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "blockstore/batches/pile.h"
#include "blockstore/core/store_core.h"
#include "blockstore/tasks/task_line.h"

namespace colstash::detail {

/// The places are cut into windows that fit in memory. Each pile is written as a run, which has a
/// piece for each window; so a window is read back as one piece of each run. Rows are not encoded.
/// For one thread at a time.
class ScatterFile {
 public:
  /// For `rows` rows of `schema`, which has no dictionaries and must outlive it. Piles will have
  /// about `pile_bytes`, and reading takes no more. `name` is for messages.
  ScatterFile(StoreCore& core, std::string name, const Schema& schema, std::uint64_t rows,
              std::size_t batch_rows, std::uint64_t pile_bytes);

  /// These two throw ErrorCode::disk_full or ErrorCode::io if the disk fails.
  void add(const Pile& pile, const CallWatch& watch);
  void finish();

  /// Afterwards, while there are rows left: the next window. Spare threads load those after it.
  Window next(const CallWatch& watch);

 private:
  struct Run {
    std::uint64_t window_rows = 0;         ///< A multiple of those of every later run.
    std::vector<std::uint64_t> offsets{};  ///< Of each piece, and of the end of the last.
  };

  void size_windows();
  Window load(std::uint64_t first) const;
  void load_piece(Bytes piece, std::uint64_t skipped, Window& window) const;

  StoreCore& core_;
  const std::string name_;
  const Schema& schema_;
  const std::uint64_t rows_;
  const std::size_t batch_rows_;
  const std::uint64_t pile_bytes_;

  const std::unique_ptr<SpillSink> sink_;
  std::vector<Run> runs_;
  std::uint64_t rows_added_ = 0;
  std::uint64_t bytes_added_ = 0;
  std::uint64_t window_rows_ = 0;  // the rows of a batch, times a power of two

  std::shared_ptr<const ByteStore> file_;
  std::uint64_t next_to_load_ = 0;  // the first place of a window
  std::size_t loading_ = 0;
  TaskLine line_;  // last, since its tasks use the rest
};

}  // namespace colstash::detail
