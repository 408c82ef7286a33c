#include "blockstore/batches/passing_rows.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "blockstore/read/dataset_scan.h"
#include "serde/column/column_filling.h"
#include "serde/read/block_scan.h"

namespace colstash::detail {

PassingRows::PassingRows(const Dataset& dataset, ScanOptions options, const Control& control,
                         bool as_if_unknown, HostFilter host_filter)
    : dataset_(dataset),
      read_(std::make_shared<const DatasetRead>(dataset, control)),
      design_(design_scan(*read_, std::move(options), as_if_unknown)),
      host_filter_(std::move(host_filter)) {}

std::uint64_t PassingRows::count() {
  if (!count_ && host_filter_) {
    ask_host_about(RowRange{}.end);
    count_ = std::count(kept_.begin(), kept_.end(), true);
  } else if (!count_) {
    count_partitions();
    count_ = first_rows_.back();
  }
  return *count_;
}

std::uint64_t PassingRows::count_partition(std::size_t partition,
                                           std::optional<std::uint64_t> limit,
                                           const CallWatch& watch) const {
  const ScanOptions& wanted = design_.options;
  if (const auto declared = read_->declared_rows(partition); declared && wanted.filter.empty()) {
    return std::min(*declared, limit.value_or(*declared));
  }
  std::uint64_t rows = 0;
  const auto count_block = [&](const Block& block) {
    if (wanted.filter.empty() || block.count() == 0) {
      rows = std::min(block.count(), limit.value_or(block.count()));
      return;
    }
    const ScanOptions options{.columns = std::vector<std::string>(),
                              .filter = wanted.filter,
                              .as = wanted.widen ? wanted.as : std::nullopt,
                              .widen = wanted.widen,
                              .limit = limit};
    const auto source = scan_as_dataset(block, design_.extent.schema, options, {});
    Column batch = make_column(source->schema());
    for (BatchUse use{.exported = true}; source->next(batch, use);) {
      watch.check();
    }
    rows = source->stats().rows;
  };
  read_->look_at(partition, wanted.filter.empty() ? Access::metadata : Access::narrow, watch,
                 count_block);
  return rows;
}

void PassingRows::count_partitions() {
  const std::size_t partitions = design_.extent.partitions;
  if (const std::optional<std::uint64_t> limit = design_.options.limit) {
    for (std::size_t next = 0; next < partitions && first_rows_.back() < *limit; ++next) {
      const std::uint64_t before = first_rows_.back();
      first_rows_.push_back(before + count_partition(next, *limit - before, read_->watch()));
    }
    return;
  }
  // Grown as they are counted: one put with a huge number gives its dataset that many partitions.
  std::mutex mutex;  // guards first_rows_
  read_->core().workers().run(
      partitions, read_->watch(), [&](std::size_t partition, const CallWatch& watch) {
        const std::uint64_t rows = count_partition(partition, std::nullopt, watch);
        const std::scoped_lock lock(mutex);
        first_rows_.resize(std::max(first_rows_.size(), partition + 2));
        first_rows_[partition + 1] = rows;
      });
  std::partial_sum(first_rows_.begin(), first_rows_.end(), first_rows_.begin());
}

// Returns whether the host has an answer for so many.
bool PassingRows::ask_host_about(std::uint64_t rows) {
  while (kept_.size() < rows && !host_has_ended_) {
    read_->watch().check();
    host_has_ended_ = !host_filter_(kept_);
  }
  return kept_.size() >= rows;
}

void PassingRows::start(RowRange range) {
  const auto after = std::ranges::upper_bound(first_rows_, range.begin);
  const auto partition = static_cast<std::size_t>(after - first_rows_.begin()) - 1;
  range_ = range;
  scanned_ = passed_ = first_rows_[partition];
  pass_ = scan_from(partition, dataset_, read_, design_);
}

std::optional<DecodedRows> PassingRows::next() {
  while (pass_ && std::max(passed_, range_.begin) < range_.end &&
         (!host_filter_ || ask_host_about(scanned_ + 1))) {
    BatchUse use{.exported = true};  // so that the batch outlasts the next
    Column batch = make_column(schema());
    if (!pass_->next(batch, use)) {
      if (count_) {
        fail(ErrorCode::lost, "the dataset '", name(), "' gave fewer rows than it had when they ",
             "were counted; a partition was replaced, or was computed again with other rows");
      }
      break;
    }
    DecodedRows rows{std::move(batch), std::move(use.keeper)};
    pick_rows(rows);
    if (rows.batch.size() != 0) {
      return rows;
    }
  }
  end_pass();
  return std::nullopt;
}

// Drops the rows that the host does not keep, and those outside the range.
void PassingRows::pick_rows(DecodedRows& rows) {
  const std::size_t size = rows.batch.size();
  const std::uint64_t first = std::exchange(scanned_, scanned_ + size);
  if (!host_filter_ && passed_ >= range_.begin && passed_ + size <= range_.end) {
    passed_ += size;
    return;
  }
  if (host_filter_) {
    ask_host_about(scanned_);
  }
  std::vector<Pick> picks;
  for (std::uint32_t row = 0; row < size && passed_ < range_.end; ++row) {
    const bool passes = !host_filter_ || (first + row < kept_.size() && kept_[first + row]);
    if (passes && passed_++ >= range_.begin) {
      picks.push_back({0, row});
    }
  }
  if (picks.size() != size) {
    rows = keep_only(rows, picks);
  }
}

void PassingRows::end_pass() {
  stats_ = stats();
  pass_.reset();
}

}  // namespace colstash::detail
