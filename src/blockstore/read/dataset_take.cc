#include "blockstore/read/dataset_take.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "blockstore/read/dataset_read.h"
#include "serde/column/column_filling.h"
#include "serde/column/interleave.h"
#include "serde/read/batch_check.h"
#include "serde/read/block_scan.h"

namespace colstash::detail {
namespace {

using RowNumbers = std::vector<std::uint64_t>;

// A round may hold this share of the memory limit, or of all the rows if that is more.
constexpr std::uint64_t kRoundsInWhole = 8;
constexpr std::uint64_t kLeastRoundBytes = std::uint64_t{1} << 20;
constexpr std::size_t kMostRoundRows = std::size_t{1} << 30;
constexpr std::size_t kUsualBatchRows = 65'536;
constexpr std::uint64_t kMostBatchBytes = std::uint64_t{64} << 20;
// Fewer values than this are decoded in about the time that it takes to start a thread.
constexpr std::size_t kFewValues = 4096;

void check_options(const ScanOptions& options) {
  if (!options.filter.empty() || options.limit || options.dictionaries) {
    fail(ErrorCode::invalid_argument, "take accepts no filter, limit or dictionaries");
  }
}

std::shared_ptr<const RowNumbers> place_rows(const Dataset& dataset, const DatasetRead& read,
                                             std::span<const std::uint64_t> rows) {
  if (rows.empty()) {
    return nullptr;
  }
  const std::uint64_t last = std::ranges::max(rows);
  std::shared_ptr<const RowNumbers> first_rows = read.first_rows(last);
  if (last >= first_rows->back()) {
    fail(ErrorCode::invalid_argument, "the dataset '", dataset.name(), "' has ", first_rows->back(),
         " rows, so there is no row ", last);
  }
  return first_rows;
}

// The partitions that hold the rows have been seen by now, so their schema will do if it can.
Schema stored_schema(const DatasetRead& read, const ScanOptions& options) {
  if (read.may_widen()) {
    Schema seen = read.first_schema();
    if (suits(seen, options)) {
      return seen;
    }
  }
  return read.schema_for(options, false);
}

// Works in rounds. Each decodes the next so many rows in the order in which they are stored, so
// that it opens a chunk once, and then deals them out in the order in which they were asked for.
class DatasetTake final : public BatchSource {
 public:
  DatasetTake(const Dataset& dataset, std::span<const std::uint64_t> rows, ScanOptions options,
              const Control& control)
      : core_(core_of(dataset)),
        read_(std::in_place, dataset, control),
        rows_(rows.begin(), rows.end()),
        first_rows_(place_rows(dataset, *read_, rows)),
        options_(std::move(options)),
        stored_(stored_schema(*read_, options_)),
        schema_(scan_schema(stored_, options_)),
        most_batch_rows_(options_.batch_rows != 0 ? options_.batch_rows : kUsualBatchRows),
        batch_rows_(most_batch_rows_) {
    options_.batch_rows = 0;
  }

  const Schema& schema() const override { return schema_; }
  Memory memory() const override { return core_->reader_memory(); }
  ScanStats stats() const override { return stats_; }

  bool next(Column& batch, BatchUse& use) override {
    try {
      if (stats_.rows < rows_.size()) {
        read_->watch().check();
        if (dealt_ == picks_.size()) {
          decode_round();
        }
        deal(batch);
        BatchCheck{.nulls = options_.as && !use.exported}.run(batch);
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
  struct Decoded {
    Column batch;
    std::shared_ptr<const void> keeper;
  };
  /// Rows of one partition that one thread decodes.
  struct Share {
    std::size_t partition = 0;
    RowNumbers rows{};
    std::vector<Decoded> decoded{};
    std::uint64_t chunks_read = 0;
  };
  /// A row, and its place in the round.
  using Wanted = std::pair<std::uint64_t, std::uint32_t>;

  std::size_t partition_of(std::uint64_t row) const {
    const auto after = std::ranges::upper_bound(*first_rows_, row);
    return static_cast<std::size_t>(after - first_rows_->begin()) - 1;
  }

  // Goes by the size of a whole row, in the first chunk of a partition that is needed.
  std::size_t rows_in_round() const {
    constexpr std::size_t kFewRows = 64;
    if (rows_.size() <= kFewRows) {
      return rows_.size();
    }
    std::uint64_t row_bytes = sizeof(Pick) + 3 * sizeof(std::uint64_t);
    read_->look_at(partition_of(rows_.front()), Access::copy, read_->watch(),
                   [&](const Block& block) {
                     if (block.count() != 0) {
                       const SegmentEntry chunk = data_of(block)->footer().chunk(0);
                       row_bytes += chunk.decoded_bytes / std::max<std::uint64_t>(chunk.rows, 1);
                     }
                   });
    const std::uint64_t bytes =
        std::max(core_->ledger().limit() / kRoundsInWhole, kLeastRoundBytes);
    return std::min<std::uint64_t>(std::max(bytes / row_bytes, rows_.size() / kRoundsInWhole + 1),
                                   kMostRoundRows);
  }

  void decode_round() {
    if (round_rows_ == 0) {
      round_rows_ = rows_in_round();
    }
    decoded_.clear();
    const std::size_t count = std::min<std::size_t>(round_rows_, rows_.size() - stats_.rows);
    std::vector<Wanted> sorted(count);
    for (std::uint32_t place = 0; place < count; ++place) {
      sorted[place] = {rows_[stats_.rows + place], place};
    }
    std::ranges::sort(sorted);
    decode_sorted(sorted);

    picks_.resize(count);
    dealt_ = 0;
    Pick pick{};
    for (std::size_t i = 0; i < count; ++i) {
      const bool is_new = i != 0 && sorted[i].first != sorted[i - 1].first;
      if (is_new && ++pick.row == decoded_[pick.source].batch.size()) {
        pick = {pick.source + 1, 0};
      }
      picks_[sorted[i].second] = pick;
    }
  }

  // Many values are cut into shares for the store's threads, even if they are in one partition.
  std::vector<Share> share_out(std::span<const Wanted> sorted, std::size_t most_rows) const {
    std::vector<Share> shares;
    for (auto next = sorted.begin(); next != sorted.end();) {
      const std::size_t partition = partition_of(next->first);
      const std::uint64_t first = (*first_rows_)[partition];
      RowNumbers& rows = shares.emplace_back(Share{partition}).rows;
      for (; next != sorted.end() && next->first < (*first_rows_)[partition + 1]; ++next) {
        if (rows.empty() || rows.back() != next->first - first) {
          if (rows.size() == most_rows) {
            break;
          }
          rows.push_back(next->first - first);
        }
      }
    }
    return shares;
  }

  void decode_sorted(std::span<const Wanted> sorted) {
    const std::size_t threads = core_->options().threads;
    const bool threaded = threads > 1 && sorted.size() * schema_.children.size() >= kFewValues;
    std::vector<Share> shares =
        share_out(sorted, threaded ? sorted.size() / (2 * threads) + 1 : sorted.size());
    const auto decode = [&](std::size_t number, const CallWatch& watch) {
      decode_share(shares[number], watch);
    };
    if (threaded) {
      core_->workers().run(shares.size(), read_->watch(), decode);
    }
    for (std::size_t number = 0; !threaded && number < shares.size(); ++number) {
      decode(number, read_->watch());
    }
    for (Share& share : shares) {
      stats_.chunks_read += share.chunks_read;
      std::ranges::move(share.decoded, std::back_inserter(decoded_));
    }
    sources_.clear();
    row_bytes_.clear();
    for (const Decoded& each : decoded_) {
      sources_.push_back(&each.batch);
      row_bytes_.push_back(each.batch.bytes() / each.batch.size());
    }
  }

  // If the block's file fails, this starts again from its next copy.
  void decode_share(Share& share, const CallWatch& watch) const {
    const std::size_t partition = share.partition;
    read_->look_at(partition, Access::narrow, watch, [&](const Block& block) {
      share.decoded.clear();
      if (block.count() != (*first_rows_)[partition + 1] - (*first_rows_)[partition]) {
        fail(ErrorCode::lost, data_of(block)->name(), " was replaced while rows were being taken");
      }
      const auto source = scan_as_dataset(block, stored_, options_, {.rows = share.rows});
      while (true) {
        BatchUse use{.exported = true};  // so that the batch outlasts the next
        Column batch = make_column(schema_);
        if (!source->next(batch, use)) {
          break;
        }
        share.decoded.push_back({std::move(batch), std::move(use.keeper)});
        watch.check();
      }
      share.chunks_read = source->stats().chunks_read;
    });
    watch.add(share.rows.size(), 0);
  }

  // Rows that cannot share a batch go into smaller ones. One row always can.
  void deal(Column& batch) {
    std::size_t count = 0;
    const std::size_t most = std::min(batch_rows_, picks_.size() - dealt_);
    for (std::uint64_t bytes = 0; count < most && bytes < kMostBatchBytes; ++count) {
      bytes += row_bytes_[picks_[dealt_ + count].source];
    }
    batch_rows_ = batch_rows_ > most_batch_rows_ / 2 ? most_batch_rows_ : 2 * batch_rows_;
    while (!interleave(sources_, std::span(picks_).subspan(dealt_, count), batch)) {
      count = batch_rows_ = (count + 1) / 2;
    }
    dealt_ += count;
    stats_.rows += count;
  }

  // A scan that is over keeps nothing, although its owner may keep it.
  void end() {
    rows_ = RowNumbers();
    picks_ = std::vector<Pick>();
    decoded_.clear();
    read_.reset();
  }

  const std::shared_ptr<StoreCore> core_;
  std::optional<DatasetRead> read_;
  RowNumbers rows_;
  const std::shared_ptr<const RowNumbers> first_rows_;  // of each partition
  ScanOptions options_;
  const Schema stored_;
  const Schema schema_;
  const std::size_t most_batch_rows_;
  std::size_t batch_rows_;  // fewer, if the last batch had to be
  std::size_t round_rows_ = 0;
  ScanStats stats_;

  // Of this round.
  std::vector<Decoded> decoded_;
  std::vector<const Column*> sources_;
  std::vector<std::uint64_t> row_bytes_;  // of each source, on average
  std::vector<Pick> picks_;
  std::size_t dealt_ = 0;
};

}  // namespace

Scan take_rows(const Dataset& dataset, std::span<const std::uint64_t> rows, ScanOptions options,
               const Control& control) {
  check_options(options);
  return scan_of(std::make_unique<DatasetTake>(dataset, rows, std::move(options), control));
}

}  // namespace colstash::detail
