#include "serde/read/block_scan.h"

#include <algorithm>

#include "serde/column/column_filling.h"
#include "serde/read/batch_check.h"
#include "serde/read/chunk_cursor.h"
#include "serde/read/narrow_block.h"
#include "serde/read/projection.h"

namespace colstash::detail {
namespace {

class BlockScan final : public BatchSource {
 public:
  BlockScan(const Block& block, const Filter& filter, const ScanOptions& options,
            const ScanPart& part)
      : cursor_(std::in_place, block, filter),
        projection_(block.schema(), cursor_->live(), options),
        memory_(data_of(block)->memory()),
        batch_rows_(options.batch_rows) {
    if (part.dictionaries != nullptr) {
      projection_.code_text(*part.dictionaries);
    }
    make_plan(options);
    narrow_pass(options, part);
    if (options.as) {
      check_ = {.nulls = true, .sizes = true, .size_error = ErrorCode::type_mismatch};
      exports_as_stored_ =
          *options.as == block.schema() || *options.as == table_schema(block.schema());
    }
  }

  BlockScan(const Block& block, bool validate)
      : cursor_(std::in_place, block, Filter(), validate),
        projection_(block.schema()),
        memory_(data_of(block)->memory()) {
    plan_ = plan_as_stored(cursor_->block().schema());
    check_.sizes = cursor_->context().untrusted();
  }

  const Schema& schema() const override { return projection_.schema(); }
  ScanStats stats() const override { return stats_; }
  Memory memory() const override { return memory_; }

  bool next(Column& batch, BatchUse& use) override {
    if (cursor_ && !cursor_->naming_errors([&] { return read(batch, use); })) {
      cursor_.reset();  // and with it the pin
    }
    return cursor_.has_value();
  }

  void prefetch() override {
    if (wants_columns()) {
      cursor_->naming_errors([&] { cursor_->prefetch(plan_); });
    }
  }

 private:
  bool wants_columns() const {
    return plan_.step != ReadPlan::Step::into_record || !plan_.children.empty();
  }

  void narrow_pass(const ScanOptions& options, const ScanPart& part) {
    cursor_->keep_chunks(part.begin_chunk, part.end_chunk);
    if (!part.rows.empty()) {
      cursor_->keep_rows(part.rows);
    }
    if (options.limit) {
      cursor_->stop_after(*options.limit);
    }
    cursor_->context().shared_entries = part.entries;
  }

  void make_plan(const ScanOptions& options) {
    const Block& block = cursor_->block();
    const std::vector<bool> blank = options.widen
                                        ? blank_columns(data_of(block)->footer(), block.schema())
                                        : std::vector<bool>();
    try {
      plan_ = projection_.plan(block.schema(), cursor_->live(), options.widen ? &blank : nullptr);
    } catch (const Error& error) {
      rethrow_about(error, data_of(block)->name());
    }
    check_.sizes = cursor_->context().untrusted();
  }

  bool next_chunk() {
    reader_.reset();
    const bool found = cursor_->advance();
    stats_.chunks_read = cursor_->stats().chunks_read;
    stats_.chunks_skipped = cursor_->stats().chunks_skipped;
    yielded_ = 0;
    return found;
  }

  bool read(Column& batch, BatchUse& use) {
    if (yielded_ == cursor_->rows().size() && !next_chunk()) {
      return false;
    }
    const std::size_t by_default = use.exported ? kMaxChunkRows : kTileRows;
    const std::size_t count =
        std::min(batch_rows_ != 0 ? batch_rows_ : by_default, cursor_->rows().size() - yielded_);
    if (!wants_columns()) {
      set_size(batch, count);  // no column is wanted, so the chunk stays where it is
    } else {
      if (!reader_) {
        reader_ = cursor_->open(plan_);
      }
      cursor_->context().use = &use;
      const Rows rows = cursor_->rows().part(yielded_, count);
      if (yielded_ + count == cursor_->rows().size()) {
        reader_->read_last(rows, batch);
      } else {
        reader_->read(rows, batch);
      }
    }

    // Arrow data may hold nulls that its own schema denies; it goes back to Arrow as it came.
    BatchCheck check = check_;
    if (use.exported && exports_as_stored_) {
      check = {.sizes = cursor_->context().untrusted()};
    }
    check.run(batch);
    yielded_ += count;
    stats_.rows += count;
    return true;
  }

  std::optional<ChunkCursor> cursor_;
  Projection projection_;
  Memory memory_;
  std::size_t batch_rows_ = 0;
  ReadPlan plan_;
  BatchCheck check_;
  bool exports_as_stored_ = false;
  std::unique_ptr<ColumnReader> reader_;
  std::size_t yielded_ = 0;  // of the current chunk's rows
  ScanStats stats_;
};

}  // namespace

Schema scan_schema(const Schema& stored, const ScanOptions& options) {
  plan_filter(stored, {}, stored_conditions(stored, options));  // which checks it
  Projection projection(stored, {}, options);
  const std::vector<bool> blank(stored.children.size());
  projection.plan(stored, {}, options.widen ? &blank : nullptr);  // and that the types
  return std::move(projection).take_schema();
}

std::unique_ptr<BatchSource> scan_block(const Block& block, const ScanOptions& options) {
  if (!options.dictionaries) {
    return scan_block(block, options, {});
  }
  // Judged by the whole block, so that its slices agree.
  TextVerdicts verdicts;
  const ColumnNames names = find_repetitive_text(
      block_of(data_of(block)), scan_block(block, options, {})->schema(), verdicts);
  return scan_block(block, options, {.dictionaries = &names});
}

std::unique_ptr<BatchSource> scan_block(const Block& block, const ScanOptions& options,
                                        const ScanPart& part) {
  if (!options.widen || !options.as) {
    return std::make_unique<BlockScan>(block, options.filter, options, part);
  }
  const FilteredBlock rows = narrow_filter(block, stored_conditions(block.schema(), options));
  return std::make_unique<BlockScan>(rows.block, rows.filter, options, part);
}

std::unique_ptr<BatchSource> scan_as_dataset(const Block& block, const Schema& dataset,
                                             ScanOptions options, const ScanPart& part) {
  if (block.schema() == dataset) {
    return scan_block(block, options, part);
  }
  FilteredBlock rows = narrow_filter(block, without_ambiguity(options.filter, dataset));
  options.filter = std::move(rows.filter);
  if (!options.as) {
    options.as = table_schema(dataset);
  }
  options.widen = true;
  return scan_block(rows.block, options, part);
}

std::uint64_t count_up_to(const Block& block, const Filter& filter,
                          std::optional<std::uint64_t> limit) {
  if (filter.empty()) {
    return std::min(block.count(), limit.value_or(block.count()));
  }
  ChunkCursor cursor(block, filter);
  if (limit) {
    cursor.stop_after(*limit);
  }
  return cursor.naming_errors([&] {
    std::uint64_t rows = 0;
    while (cursor.advance()) {
      rows += cursor.rows().size();
    }
    return rows;
  });
}

std::unique_ptr<BatchSource> scan_as_written(const Block& block, bool validate) {
  return std::make_unique<BlockScan>(block, validate);
}

}  // namespace colstash::detail
