#include "blockstore/read/dataset_scan.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "blockstore/core/store_core.h"
#include "blockstore/read/dataset_read.h"
#include "blockstore/read/scan_pieces.h"
#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/read/batch_source.h"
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

class DatasetScan final : public BatchSource {
 public:
  DatasetScan(std::size_t first_partition, const Dataset& dataset,
              std::shared_ptr<const DatasetRead> read, ScanDesign design)
      : core_(core_of(dataset)),
        read_(std::move(read)),
        watch_(read_->watch()),
        design_(std::move(design)),
        first_partition_(first_partition) {}

  const Schema& schema() const override { return *design_.schema; }
  Memory memory() const override { return core_->reader_memory(); }

  bool next(Column& batch, BatchUse& use) override {
    try {
      if (read_ && !pieces_) {
        pieces_.emplace(*read_, design_, use.exported);
        if (first_partition_ != 0) {
          pieces_->go_back_to(first_partition_);
        }
      }
      while (read_ && (piece_ || begin_piece())) {
        if (next_in_piece(batch, use)) {
          return true;
        }
      }
    } catch (...) {
      end(batch);
      throw;
    }
    end(batch);
    return false;
  }

  ScanStats stats() const override {
    const ScanStats current = piece_ ? piece_->stats() : ScanStats{};
    return {.chunks_read = stats_.chunks_read + current.chunks_read,
            .chunks_skipped = stats_.chunks_skipped + current.chunks_skipped,
            .rows = stats_.rows};
  }

 private:
  bool begin_piece() {
    piece_ = pieces_->next(stats_.rows - rows_yielded_);
    piece_bytes_ = 0;
    return piece_ != nullptr;
  }

  // Returns false once it has dropped the piece. If the block's file fails, the rows already
  // yielded are passed over in its next copy.
  bool next_in_piece(Column& batch, BatchUse& use) {
    try {
      check_same_rows();
      if (pull(batch, use)) {
        return true;
      }
    } catch (const Error&) {
      const ScanPiece::Place& place = piece_->place();
      if (!place.pin || !read_->can_recover(*place.pin, ++failures_)) {
        throw;
      }
      if (rows_yielded_ != 0 && failed_footer_.empty()) {
        const Bytes footer = place.pin->footer().bytes();
        failed_footer_.assign(footer.begin(), footer.end());
      }
      rows_to_pass_ = rows_yielded_;
      pieces_->go_back_to(place.partition);
      drop_piece(batch);
      return false;
    }
    end_piece(batch);
    return false;
  }

  void check_same_rows() {
    const std::shared_ptr<const Pin>& pin = piece_->place().pin;
    if (!failed_footer_.empty() && !has_same_rows(block_of(pin), Footer(failed_footer_))) {
      fail(ErrorCode::lost, pin->name(), " was damaged during the scan, and computing it again ",
           "gave other records, or another order; its function must give the same each time");
    }
    failed_footer_.clear();
  }

  bool pull(Column& batch, BatchUse& use) {
    if (unchecked_rows_ >= kRowsBetweenChecks || watch_.stopping()) {
      unchecked_rows_ = 0;
      watch_.check();
    }
    while (piece_->next(batch, use)) {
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
      piece_bytes_ += use.exported ? footprint(batch) : 0;
      watch_.add(batch.size(), 0);
      return true;
    }
    return false;
  }

  void drop_piece(Column& batch) {
    clear_rows(batch);
    let_go(batch);
    stats_ = stats();
    piece_.reset();
  }

  void end_piece(Column& batch) {
    pieces_->finish(*piece_, piece_bytes_);
    if (piece_->place().ends_partition) {
      watch_.add(0, piece_->place().pin->bytes());
      watch_.finish_partition();
      rows_yielded_ = 0;
      rows_to_pass_ = 0;
      failures_ = 0;
    }
    drop_piece(batch);
  }

  // A scan that is over keeps nothing, although its owner may keep it.
  void end(Column& batch) {
    drop_piece(batch);
    pieces_.reset();
    read_.reset();
  }

  const std::shared_ptr<StoreCore> core_;
  std::shared_ptr<const DatasetRead> read_;
  const CallWatch watch_;
  const ScanDesign design_;
  const std::size_t first_partition_;
  ScanStats stats_;  // its chunks are those of the pieces that have ended

  std::optional<ScanPieces> pieces_;  // from the first batch, which shows who they are for
  std::shared_ptr<ScanPiece> piece_;
  std::uint64_t piece_bytes_ = 0;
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

bool knows_schema(const Dataset& dataset) {
  const DatasetView view = view_of(dataset);
  return view.types_have_differed ? dataset.known_schema().has_value()
                                  : view.schema && !may_widen(view);
}

Scan scan_dataset(const Dataset& dataset, ScanOptions options, const Control& control,
                  bool as_if_unknown) {
  auto read = std::make_shared<const DatasetRead>(dataset, control);
  ScanDesign design = design_scan(*read, std::move(options), as_if_unknown);
  return scan_of(scan_from(0, dataset, std::move(read), std::move(design)));
}

ScanDesign design_scan(const DatasetRead& read, ScanOptions options, bool as_if_unknown) {
  ScanExtent extent = extent_of(read, options, as_if_unknown);
  Schema schema = scan_schema(extent.schema, options);
  ColumnNames names = options.dictionaries ? find_repetitive_text(read, schema) : ColumnNames();
  if (use_dictionaries(names, schema)) {
    schema.record_name.clear();  // its fields are no longer those of the class
  }
  return {std::move(options), std::move(extent), std::move(names),
          std::make_shared<const Schema>(std::move(schema))};
}

std::unique_ptr<BatchSource> scan_from(std::size_t partition, const Dataset& dataset,
                                       std::shared_ptr<const DatasetRead> read, ScanDesign design) {
  return std::make_unique<DatasetScan>(partition, dataset, std::move(read), std::move(design));
}

}  // namespace colstash::detail
