#include "blockstore/batches/dataset_batches.h"

#include <utility>

#include "blockstore/batches/ordered_batches.h"
#include "blockstore/batches/shuffled_batches.h"
#include "serde/read/batch_check.h"

namespace colstash::detail {
namespace {

void check_arguments(std::size_t rows, const BatchOrder& order) {
  if (rows == 0) {
    fail(ErrorCode::invalid_argument, "a batch must have at least one row");
  }
  if (order.share >= order.shares) {
    fail(ErrorCode::invalid_argument, "there is no share ", order.share, " among ", order.shares,
         ", which are numbered from 0");
  }
}

// The first shares have a row more than the others.
RowRange share_of(std::uint64_t rows, const BatchOrder& order) {
  const auto start = [&](std::uint64_t share) {
    return rows / order.shares * share + std::min<std::uint64_t>(share, rows % order.shares);
  };
  return {start(order.share), start(order.share + 1)};
}

class DatasetBatches final : public BatchSource {
 public:
  DatasetBatches(std::unique_ptr<PassingRows> rows, std::size_t batch_rows, const BatchOrder& order)
      : schema_(rows->design().schema),
        memory_(rows->read().core().reader_memory()),
        is_retyped_(rows->design().options.as.has_value()),
        batch_rows_(batch_rows),
        order_(order),
        rows_(std::move(rows)) {}

  const Schema& schema() const override { return *schema_; }
  Memory memory() const override { return memory_; }
  ScanStats stats() const override { return stats_; }

  bool next(Column& batch, BatchUse& use) override {
    try {
      if (rows_ && fill(batch, use)) {
        return true;
      }
    } catch (...) {
      end();
      throw;
    }
    end();
    return false;
  }

 private:
  bool fill(Column& batch, BatchUse& use) {
    rows_->read().watch().check();
    if (!ordered_ && !shuffled_) {
      begin();
    }
    const bool found = ordered_ ? ordered_->next(batch, use) : shuffled_->next(batch);
    stats_.chunks_read = rows_->stats().chunks_read;
    stats_.chunks_skipped = rows_->stats().chunks_skipped;
    if (found) {
      BatchCheck{.nulls = is_retyped_ && !use.exported}.run(batch);
      stats_.rows += batch.size();
      use.whole = true;
    }
    return found;
  }

  // A whole pass in order needs no count, and so computes partitions only as it reaches them.
  void begin() {
    if (order_.seed) {
      shuffled_.emplace(*rows_, share_of(rows_->count(), order_), batch_rows_, *order_.seed);
    } else {
      ordered_.emplace(*rows_, order_.shares == 1 ? RowRange{} : share_of(rows_->count(), order_),
                       batch_rows_);
    }
  }

  // A scan that is over keeps nothing, although its owner may keep it.
  void end() {
    ordered_.reset();
    shuffled_.reset();
    rows_.reset();
  }

  const std::shared_ptr<const Schema> schema_;
  const Memory memory_;
  const bool is_retyped_;
  const std::size_t batch_rows_;
  const BatchOrder order_;
  ScanStats stats_;

  std::unique_ptr<PassingRows> rows_;
  std::optional<OrderedBatches> ordered_;
  std::optional<ShuffledBatches> shuffled_;
};

}  // namespace

Scan scan_batches(const Dataset& dataset, std::size_t rows, ScanOptions options,
                  const BatchOrder& order, const Control& control, bool as_if_unknown,
                  HostFilter host_filter) {
  check_arguments(rows, order);
  options.batch_rows = 0;
  auto passing = std::make_unique<PassingRows>(dataset, std::move(options), control, as_if_unknown,
                                               std::move(host_filter));
  return scan_of(std::make_unique<DatasetBatches>(std::move(passing), rows, order));
}

}  // namespace colstash::detail

namespace colstash {

Scan Dataset::batches(std::size_t rows, const ScanOptions& options, const BatchOrder& order,
                      const Control& control) const {
  return detail::scan_batches(*this, rows, options, order, control);
}

}  // namespace colstash
