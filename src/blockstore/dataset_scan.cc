#include "blockstore/dataset_scan.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "blockstore/dataset_read.h"
#include "blockstore/store_core.h"
#include "colstash/detail/column_filling.h"
#include "serde/batch_source.h"
#include "serde/column_rows.h"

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
  Column rest(batch.field(), buffers_of(batch).values.reservation());
  append_rows(batch, count, batch.size() - count, rest);
  batch = std::move(rest);
}

class DatasetScan final : public BatchSource {
 public:
  DatasetScan(const Dataset& dataset, ScanOptions options, const Control& control)
      : core_(core_of(dataset)),
        read_(std::in_place, dataset, control),
        watch_(read_->watch()),
        options_(std::move(options)),
        stored_(read_->schema(!options_.as)),
        schema_(scan_schema(stored_, options_)) {}

  const Schema& schema() const override { return schema_; }
  Memory memory() const override { return core_->reader_memory(); }

  bool next(Column& batch, BatchUse& use) override {
    try {
      while (read_ && partition_ < read_->partitions()) {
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
        return pin_->footer().rows() != 0 && pull(batch, use);
      } catch (const Error&) {
        if (!read_->can_recover(*pin_, ++failures_)) {
          throw;
        }
        end_block(batch);
      }
    }
  }

  bool pull(Column& batch, BatchUse& use) {
    if (!source_) {
      source_ = scan_as_dataset(Block(pin_));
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
    if (rows_to_pass_ != 0) {
      fail(ErrorCode::lost, pin_->name(), " was damaged during the scan, and computing it again ",
           "gave other records; its function must give the same each time");
    }
    return false;
  }

  // A block that lacks some of its dataset's alternatives must still yield the dataset's schema.
  std::unique_ptr<BatchSource> scan_as_dataset(const Block& block) const {
    if (options_.as || block.schema() == stored_) {
      return source_of(block.scan(options_));
    }
    ScanOptions widened = options_;
    widened.as = table_schema(stored_);
    return source_of(block.scan(widened));
  }

  // Missing partitions are computed several at a time; but the first alone, as it may be all that
  // the reader wants.
  std::shared_ptr<const Pin> next_pin() {
    if (failures_ != 0) {
      return read_->pin(partition_, Access::read, watch_);
    }
    if (ahead_.empty()) {
      const std::size_t most =
          partition_ == 0 ? 1
                          : std::min(core_->options().threads, read_->partitions() - partition_);
      std::size_t missing = 0;
      while (missing < most && read_->must_compute(partition_ + missing)) {
        ++missing;
      }
      if (missing < 2) {
        return read_->pin(partition_, Access::read, watch_);
      }
      ahead_.resize(missing);
      core_->workers().run(missing, watch_, [&](std::size_t number, const Watch& watch) {
        ahead_[number] = read_->pin(partition_ + number, Access::read, watch);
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
  const Watch watch_;
  const ScanOptions options_;
  const Schema stored_;
  const Schema schema_;
  ScanStats stats_;  // its chunks are those of the blocks that have ended

  std::size_t partition_ = 0;
  std::deque<std::shared_ptr<const Pin>> ahead_;  // the partitions after that, just computed
  std::shared_ptr<const Pin> pin_;
  std::unique_ptr<BatchSource> source_;
  std::uint64_t rows_yielded_ = 0;  // of this partition
  std::uint64_t rows_to_pass_ = 0;
  std::uint64_t unchecked_rows_ = 0;
  int failures_ = 0;
};

}  // namespace

Scan scan_dataset(const Dataset& dataset, ScanOptions options, const Control& control) {
  return Scan(std::make_unique<DatasetScan>(dataset, std::move(options), control));
}

}  // namespace colstash::detail
