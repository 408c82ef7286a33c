// The rows of a scan, numbered from 0, which can be counted and then read any number of times.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "blockstore/batches/dataset_batches.h"
#include "blockstore/batches/decoded_rows.h"
#include "blockstore/read/dataset_read.h"
#include "blockstore/read/scan_pieces.h"

namespace colstash::detail {

/// By default, all that there are.
struct RowRange {
  std::uint64_t begin = 0;
  std::uint64_t end = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t size() const { return end - begin; }
};

/// Every pass reads one snapshot of the dataset. For one thread at a time.
class PassingRows {
 public:
  PassingRows(const Dataset& dataset, ScanOptions options, const Control& control,
              bool as_if_unknown, HostFilter host_filter);

  const std::string& name() const { return dataset_.name(); }
  const DatasetRead& read() const { return *read_; }
  const ScanDesign& design() const { return design_; }
  const Schema& schema() const { return *design_.schema; }
  /// Of the latest pass.
  ScanStats stats() const { return pass_ ? pass_->stats() : stats_; }

  /// Computes every partition that the scan might read.
  std::uint64_t count();

  /// Begins a pass over some of the rows. Once they are counted, it leaves out what it can of the
  /// partitions before them.
  void start(RowRange range);
  /// The next of them, about a chunk at a time; or nothing at the end.
  std::optional<DecodedRows> next();

 private:
  std::uint64_t count_partition(std::size_t partition, std::optional<std::uint64_t> limit,
                                const CallWatch& watch) const;
  void count_partitions();
  bool ask_host_about(std::uint64_t rows);
  void pick_rows(DecodedRows& rows);
  void end_pass();

  const Dataset dataset_;
  const std::shared_ptr<const DatasetRead> read_;
  const ScanDesign design_;
  const HostFilter host_filter_;
  std::vector<bool> kept_;  // what the host has said so far
  bool host_has_ended_ = false;
  std::optional<std::uint64_t> count_;
  std::vector<std::uint64_t> first_rows_{0};  // of the partitions that were counted

  std::unique_ptr<BatchSource> pass_;
  RowRange range_;
  std::uint64_t scanned_ = 0;  // the rows so far, before the host's filter
  std::uint64_t passed_ = 0;   // and after it
  ScanStats stats_;
};

}  // namespace colstash::detail
