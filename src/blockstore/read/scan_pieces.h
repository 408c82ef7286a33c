// Cuts a dataset's scan into pieces, and has the store's threads decode some of them ahead.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "blockstore/read/dataset_read.h"
#include "blockstore/read/scan_extent.h"
#include "blockstore/read/scan_pace.h"
#include "blockstore/read/scan_piece.h"
#include "serde/read/shared_entries.h"

namespace colstash::detail {

/// All that a scan decides when it opens.
struct ScanDesign {
  ScanOptions options;
  ScanExtent extent;
  ColumnNames dictionaries;
  std::shared_ptr<const Schema> schema;  ///< Of its batches.
};

/// For one thread at a time. Only that thread pins or computes a partition: helpers just decode.
class ScanPieces {
 public:
  /// Both must outlive it. Only batches that are `exported` can be made ahead.
  ScanPieces(const DatasetRead& read, const ScanDesign& design, bool exported);

  /// The next piece, or null at the end. Earlier partitions have given `rows` rows.
  std::shared_ptr<ScanPiece> next(std::uint64_t rows);
  /// Hears that a piece has been read to its end, and gave so many bytes.
  void finish(const ScanPiece& piece, std::uint64_t bytes);
  /// Drops all that is ahead. The next piece is the whole of `partition`, pinned again.
  void go_back_to(std::size_t partition);

 private:
  /// The partition that is being cut.
  struct Open {
    std::shared_ptr<const Pin> pin;
    Block block;
    std::shared_ptr<SharedEntries> entries{};
    std::size_t next_chunk = 0;
  };

  bool at_end() const;
  void open(std::shared_ptr<const Pin> pin);
  std::shared_ptr<const Pin> pin_next();
  std::shared_ptr<ScanPiece> cut(bool ahead);
  std::shared_ptr<ScanPiece> cut_ahead();
  void fill_line();

  const DatasetRead& read_;
  const ScanDesign& design_;
  const Access access_;
  const bool threaded_;
  ScanPace pace_;

  std::size_t partition_ = 0;  // of the next piece to be cut
  std::optional<Open> open_;
  std::uint64_t rows_before_ = 0;  // that piece; under a limit they are always known
  bool going_back_ = false;
  std::deque<std::shared_ptr<const Pin>> computed_;  // the partitions to come, just computed

  std::deque<std::uint64_t>
      pinned_;  // for each piece in the line, its block's bytes if it is first
  bool line_has_failed_ = false;
  std::optional<TaskLine> line_;
};

}  // namespace colstash::detail
