// A persist or an append under way.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "blockstore/cache/save_hold.h"
#include "blockstore/datasets/draft.h"
#include "blockstore/write/block_write.h"
#include "colstash/dataset.h"
#include "serde/block/sharing_notes.h"

namespace colstash::detail {

/// What lies behind a DatasetWriter. For one thread at a time.
class DatasetWrite {
 public:
  DatasetWrite(std::shared_ptr<StoreCore> core, std::string name, Schema schema,
               PersistOptions options, BlockHook on_written);

  /// Starts a new partition if this one is large enough. Returns how many rows, at most
  /// `most_rows`, may be appended to writer() before it is called again.
  /// Until a chunk is encoded nothing is known of a row's size, so steps double from `first_rows`.
  std::uint64_t prepare(std::uint64_t most_rows, std::uint64_t first_rows = 1);
  BlockWriter& writer();
  void expect_rows(std::uint64_t rows);
  void widen(Schema schema);
  /// What commit() is to do with the finished draft, instead of giving it its name.
  void publish_by(std::function<Dataset(Draft&)> publish) { publish_ = std::move(publish); }
  Dataset commit();
  Scan take_back();
  /// Ends the write, and throws ErrorCode::over_budget.
  [[noreturn]] void refuse();
  /// Ends the write. Nothing is published.
  void abandon();

 private:
  void require_open() const;
  std::uint64_t rows_that_fit(std::uint64_t encoded_rows);
  void start_partition();
  void finish_partition();

  const std::shared_ptr<StoreCore> core_;
  const std::string name_;
  Schema schema_;
  const Level level_;
  const std::uint64_t partition_bytes_;
  const std::uint64_t room_for_shared_;  // beyond that, in a partition
  const ChunkLimits chunk_limits_;
  const BlockHook on_written_;
  const CallWatch watch_;
  std::function<Dataset(Draft&)> publish_ = &Draft::publish;
  std::optional<Draft> draft_;  // unset once it has ended
  std::size_t partitions_ = 0;  // that are finished
  std::size_t narrow_ = 0;      // of those, the first that have an older schema
  Outlook outlook_;             // after those
  SharingNotes notes_;
  std::optional<BlockWrite> block_;
};

}  // namespace colstash::detail
