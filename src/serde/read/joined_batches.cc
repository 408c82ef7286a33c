#include "serde/read/joined_batches.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/read/batch_source.h"

namespace colstash::detail {
namespace {

// Each batch may have other entries.
bool has_dictionary(const Field& field) {
  return field.type == Type::dictionary || std::ranges::any_of(field.children, has_dictionary);
}

class JoinedBatches final : public BatchSource {
 public:
  explicit JoinedBatches(std::unique_ptr<BatchSource> source) : source_(std::move(source)) {}

  const Schema& schema() const override { return source_->schema(); }
  ScanStats stats() const override { return source_->stats(); }
  Memory memory() const override { return source_->memory(); }

  bool next(Column& batch, BatchUse& use) override {
    if (waiting_) {
      batch = std::move(*ahead_);
      ahead_.reset();
      use = *std::exchange(waiting_, std::nullopt);
    } else if (!source_->next(batch, use)) {
      return false;
    }
    while (has_under(kJoinedBytes, batch, use) && join_next(batch)) {
    }
    return true;
  }

 private:
  // For each column. Copying the first takes about as long as exporting and importing an array.
  static constexpr std::uint64_t kSmallBytes = 4096;
  static constexpr std::uint64_t kJoinedBytes = 16 * kSmallBytes;

  static bool has_under(std::uint64_t bytes, const Column& batch, const BatchUse& use) {
    return use.exported && !use.keeper && batch.size() < bytes &&
           batch.bytes() < bytes * batch.children().size();
  }

  bool join_next(Column& batch) {
    if (!ahead_) {
      ahead_ = make_column(schema());
    }
    BatchUse use{.exported = true};
    if (!source_->next(*ahead_, use)) {
      return false;
    }
    if (!has_under(kSmallBytes, *ahead_, use)) {
      waiting_ = std::move(use);
      return false;
    }
    append_rows(*ahead_, 0, ahead_->size(), batch);
    return true;
  }

  std::unique_ptr<BatchSource> source_;
  std::optional<Column> ahead_;
  std::optional<BatchUse> waiting_;  // that of `ahead_`, if it is the next batch
};

}  // namespace

Scan with_small_batches_joined(Scan scan) {
  if (has_dictionary(scan.schema())) {
    return scan;
  }
  return scan_of(std::make_unique<JoinedBatches>(source_of(std::move(scan))));
}

}  // namespace colstash::detail
