// Some chunks of one partition, as a dataset's scan reads them: on demand, or ahead on any thread.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>

#include "blockstore/cache/pin.h"
#include "blockstore/tasks/task_line.h"
#include "serde/read/batch_source.h"

namespace colstash::detail {

/// About what a batch occupies, with the overhead of its buffers.
std::uint64_t footprint(const Column& batch);

class ScanPiece final : public TaskLine::Task {
 public:
  struct Place {
    std::size_t partition = 0;
    std::shared_ptr<const Pin> pin{};  ///< Null if it could not be had.
    std::size_t chunks = 0;
    std::uint64_t rows = 0;  ///< Before any filter.
    bool ends_partition = true;
  };
  /// Makes the source, which may be null if there are no rows.
  using Open = std::function<std::unique_ptr<BatchSource>()>;

  /// Calls `open` now, and keeps what it throws for next(). run() makes exported batches of
  /// `schema`, and leaves the rest for next() once they come to `most_bytes`.
  ScanPiece(Place place, const Open& open, std::shared_ptr<const Schema> schema,
            std::uint64_t most_bytes);

  void run() noexcept override;
  void stop() noexcept override { stopped_ = true; }

  // These must not be called while run() may be.

  /// As BatchSource::next(). A failure of run() comes after the batches before it.
  bool next(Column& batch, BatchUse& use);
  /// As they would be if nothing had been decoded ahead.
  const ScanStats& stats() const { return stats_; }
  const Place& place() const { return place_; }
  bool has_failed() const { return failure_ != nullptr; }

 private:
  struct Decoded {
    Column batch;
    std::shared_ptr<const void> keeper;
    ScanStats stats;
  };

  void close() noexcept;

  const Place place_;
  const std::shared_ptr<const Schema> schema_;
  const std::uint64_t most_bytes_;
  std::atomic<bool> stopped_ = false;
  std::unique_ptr<BatchSource> source_;  // null once run() has reached its end
  std::deque<Decoded> decoded_;
  std::exception_ptr failure_;
  ScanStats last_stats_;  // of a source that is gone
  ScanStats stats_;
};

}  // namespace colstash::detail
