// What lies behind a Scan or an exported Arrow stream.
#pragma once

#include <memory>

#include "colstash/column.h"
#include "colstash/memory.h"
#include "colstash/scan.h"
#include "serde/column/internals.h"

namespace colstash::detail {

/// Who a batch is for.
struct BatchUse {
  /// The consumer will own the batch for as long as it likes, so it is not charged.
  bool exported = false;
  /// Set by the source when an exported batch has lent values: keeps them alive.
  std::shared_ptr<const void> keeper{};
  /// Set by the source when the batch must reach the consumer in one piece.
  bool whole = false;
};

class BatchSource {
 public:
  virtual ~BatchSource() = default;

  virtual const Schema& schema() const = 0;
  /// Replaces the rows of `batch`, a column of schema(), with at least one; or returns false at the
  /// end. Unless exported, lent values and dictionaries last until the next call.
  virtual bool next(Column& batch, BatchUse& use) = 0;
  /// Starts to fetch from disk what it is sure to read, and does not wait. For a short pass that
  /// has not begun.
  virtual void prefetch() {}
  virtual ScanStats stats() const = 0;
  /// What a Scan charges its batch to.
  virtual Memory memory() const = 0;
};

/// The schema of a scan with `options` over records of `stored`. Throws what the scan would about
/// unknown columns and ill-typed operands.
Schema scan_schema(const Schema& stored, const ScanOptions& options);

inline Scan scan_of(std::unique_ptr<BatchSource> source) {
  return Internals::make<Scan>(std::move(source));
}
/// Takes the source of a scan that has not begun.
std::unique_ptr<BatchSource> source_of(Scan scan);

}  // namespace colstash::detail
