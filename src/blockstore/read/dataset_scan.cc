#include "blockstore/read/dataset_scan.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "blockstore/core/store_core.h"
#include "blockstore/read/dataset_read.h"
#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/read/batch_source.h"
#include "serde/read/narrow_block.h"
#include "serde/write/same_rows.h"

namespace colstash::detail {
namespace {

constexpr std::uint64_t kRowsBetweenChecks = 65'536;

// Frees what a batch borrows from a block's scan, which is about to end.
void let_go(Column& column) {
  set_dictionary(column, nullptr);
  for (std::size_t index = 0; index < column.children().size(); ++index) {
    let_go(column.child(index));
  }
}

void drop_first_rows(Column& batch, std::size_t count) {
  Column rest = make_column(batch.field(), buffers_of(batch).values.reservation());
  append_rows(batch, count, batch.size() - count, rest);
  batch = std::move(rest);
}

// The first partitions of a dataset, and a schema that holds their records.
struct Extent {
  std::size_t partitions = 0;
  Schema schema{};
};

Extent extent_of(const DatasetRead& read, const ScanOptions& options,
                 std::optional<std::uint64_t> rows) {
  CommonSchema common;
  std::uint64_t found = 0;
  for (std::size_t partition = 0; rows && partition < read.partitions() && read.may_widen();
       ++partition) {
    read.read(partition, Access::read, read.watch(), [&](const Block& block) {
      const Footer footer = data_of(block)->footer();
      if (const std::optional<Schema> schema = schema_to_merge(footer)) {
        common.add(*schema, partition, blank_columns(footer, *schema));
        const FilteredBlock passing = narrow_filter(block, options.filter);
        found += passing.block.count(passing.filter);
      }
    });
    std::optional<Schema> schema = found >= *rows ? common.schema() : std::nullopt;
    // If it does not suit, a later partition may have the column.
    if (schema && suits(*schema, options) && !is_ambiguous(options.filter, *schema)) {
      return {partition + 1, std::move(*schema)};
    }
  }
  return {read.partitions(), read.schema_for(options, !options.as)};
}

class DatasetScan final : public BatchSource {
 public:
  /// `rows` is set if the reader wants no more than so many.
  DatasetScan(const Dataset& dataset, ScanOptions options, const Control& control,
              std::optional<std::uint64_t> rows)
      : core_(core_of(dataset)),
        read_(std::in_place, dataset, control),
        watch_(read_->watch()),
        options_(std::move(options)),
        extent_(extent_of(*read_, options_, rows)),
        schema_(scan_schema(extent_.schema, options_)),
        access_(rows ? Access::narrow : access_for(extent_.schema, options_)) {}

  const Schema& schema() const override { return schema_; }
  Memory memory() const override { return core_->reader_memory(); }

  bool next(Column& batch, BatchUse& use) override {
    try {
      while (read_ && partition_ < extent_.partitions) {
        if (next_in_partition(batch, use)) {
          return true;
        }
        end_partition(batch);
      }
    } catch (...) {
      end(batch);
      throw;
    }
    end(batch);
    return false;
  }

  ScanStats stats() const override {
    const ScanStats current = source_ ? source_->stats() : ScanStats{};
    return {.chunks_read = stats_.chunks_read + current.chunks_read,
            .chunks_skipped = stats_.chunks_skipped + current.chunks_skipped,
            .rows = stats_.rows};
  }

 private:
  // If the block's file fails, the rows already yielded are passed over in its next copy.
  bool next_in_partition(Column& batch, BatchUse& use) {
    while (true) {
      if (!pin_) {
        watch_.check();
        pin_ = next_pin();
        rows_to_pass_ = rows_yielded_;
      }
      try {
        check_same_rows();
        return pin_->footer().rows() != 0 && pull(batch, use);
      } catch (const Error&) {
        if (!read_->can_recover(*pin_, ++failures_)) {
          throw;
        }
        if (rows_yielded_ != 0 && failed_footer_.empty()) {
          const Bytes footer = pin_->footer().bytes();
          failed_footer_.assign(footer.begin(), footer.end());
        }
        end_block(batch);
      }
    }
  }

  void check_same_rows() {
    if (!failed_footer_.empty() && !has_same_rows(block_of(pin_), Footer(failed_footer_))) {
      fail(ErrorCode::lost, pin_->name(), " was damaged during the scan, and computing it again ",
           "gave other records, or another order; its function must give the same each time");
    }
    failed_footer_.clear();
  }

  bool pull(Column& batch, BatchUse& use) {
    if (!source_) {
      source_ = scan_as_dataset(block_of(pin_));
    }
    if (unchecked_rows_ >= kRowsBetweenChecks || watch_.stopping()) {
      unchecked_rows_ = 0;
      watch_.check();
    }
    while (source_->next(batch, use)) {
      if (batch.size() <= rows_to_pass_) {
        rows_to_pass_ -= batch.size();
        continue;
      }
      if (rows_to_pass_ != 0) {
        drop_first_rows(batch, std::exchange(rows_to_pass_, 0));
      }
      rows_yielded_ += batch.size();
      unchecked_rows_ += batch.size();
      stats_.rows += batch.size();
      watch_.add(batch.size(), 0);
      return true;
    }
    return false;
  }

  // A block may have narrower types than its dataset, or fewer alternatives.
  std::unique_ptr<BatchSource> scan_as_dataset(const Block& block) const {
    if (block.schema() == extent_.schema) {
      return source_of(block.scan(options_));
    }
    FilteredBlock rows = narrow_filter(block, without_ambiguity(options_.filter, extent_.schema));
    return source_of(
        rows.block.scan({.columns = options_.columns,
                         .filter = std::move(rows.filter),
                         .batch_rows = options_.batch_rows,
                         .as = options_.as ? *options_.as : table_schema(extent_.schema),
                         .widen = true}));
  }

  // Missing partitions are computed several at a time; but the first alone, as it may be all that
  // the reader wants.
  std::shared_ptr<const Pin> next_pin() {
    if (failures_ != 0) {
      return read_->pin(partition_, access_, watch_);
    }
    if (ahead_.empty()) {
      const std::size_t most =
          partition_ == 0 ? 1 : std::min(core_->options().threads, extent_.partitions - partition_);
      std::size_t missing = 0;
      while (missing < most && read_->must_compute(partition_ + missing)) {
        ++missing;
      }
      if (missing < 2) {
        return read_->pin(partition_, access_, watch_);
      }
      ahead_.resize(missing);
      core_->workers().run(missing, watch_, [&](std::size_t number, const CallWatch& watch) {
        ahead_[number] = read_->pin(partition_ + number, access_, watch);
      });
    }
    std::shared_ptr<const Pin> pin = std::move(ahead_.front());
    ahead_.pop_front();
    return pin;
  }

  void end_block(Column& batch) {
    clear_rows(batch);
    let_go(batch);
    stats_ = stats();
    source_.reset();
    pin_.reset();
  }

  void end_partition(Column& batch) {
    watch_.add(0, pin_->bytes());
    watch_.finish_partition();
    end_block(batch);
    ++partition_;
    rows_yielded_ = 0;
    failures_ = 0;
  }

  // A scan that is over keeps nothing, although its owner may keep it.
  void end(Column& batch) {
    end_block(batch);
    ahead_.clear();
    read_.reset();
  }

  const std::shared_ptr<StoreCore> core_;
  std::optional<DatasetRead> read_;
  const CallWatch watch_;
  const ScanOptions options_;
  const Extent extent_;
  const Schema schema_;
  const Access access_;
  ScanStats stats_;  // its chunks are those of the blocks that have ended

  std::size_t partition_ = 0;
  std::deque<std::shared_ptr<const Pin>> ahead_;  // the partitions after that, just computed
  std::shared_ptr<const Pin> pin_;
  std::unique_ptr<BatchSource> source_;
  std::vector<std::byte> failed_footer_;  // of the copy that the rows so far came from
  std::uint64_t rows_yielded_ = 0;        // of this partition
  std::uint64_t rows_to_pass_ = 0;
  std::uint64_t unchecked_rows_ = 0;
  int failures_ = 0;
};

}  // namespace

Dataset with_partitions(Dataset dataset, std::vector<std::size_t> partitions) {
  std::vector<std::size_t> sorted = partitions;
  std::ranges::sort(sorted);
  if (!sorted.empty()) {
    check_has_partition(dataset, dataset.partitions(), sorted.back());
  }
  if (const auto repeated = std::ranges::adjacent_find(sorted); repeated != sorted.end()) {
    fail(ErrorCode::invalid_argument, "partition ", *repeated, " is listed twice");
  }
  Internals::chosen(dataset) =
      std::make_shared<const std::vector<std::size_t>>(std::move(partitions));
  return dataset;
}

Scan scan_dataset(const Dataset& dataset, ScanOptions options, const Control& control) {
  return scan_of(std::make_unique<DatasetScan>(dataset, std::move(options), control, std::nullopt));
}

Scan scan_start(const Dataset& dataset, std::uint64_t rows, ScanOptions options,
                const Control& control) {
  return scan_of(std::make_unique<DatasetScan>(dataset, std::move(options), control, rows));
}

}  // namespace colstash::detail
