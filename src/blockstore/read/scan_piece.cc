#include "blockstore/read/scan_piece.h"

#include <utility>

#include "serde/column/column_filling.h"

namespace colstash::detail {
namespace {

std::uint64_t count_columns(const Column& column) {
  std::uint64_t count = 1;
  for (const Column& child : column.children()) {
    count += count_columns(child);
  }
  return count;
}

}  // namespace

std::uint64_t footprint(const Column& batch) {
  constexpr std::uint64_t kBytesOfColumn = 512;
  return batch.bytes() + kBytesOfColumn * count_columns(batch);
}

ScanPiece::ScanPiece(Place place, const Open& open, std::shared_ptr<const Schema> schema,
                     std::uint64_t most_bytes)
    : place_(std::move(place)), schema_(std::move(schema)), most_bytes_(most_bytes) {
  try {
    source_ = open();
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void ScanPiece::run() noexcept {
  try {
    for (std::uint64_t bytes = 0; source_ && bytes < most_bytes_ && !stopped_;) {
      BatchUse use{.exported = true};
      Column batch = make_column(*schema_);
      if (!source_->next(batch, use)) {
        return close();
      }
      bytes += footprint(batch);
      decoded_.push_back({std::move(batch), std::move(use.keeper), source_->stats()});
    }
  } catch (...) {
    failure_ = std::current_exception();
    close();
  }
}

// Frees the source's working memory, since the batches may wait a long time.
void ScanPiece::close() noexcept {
  last_stats_ = source_->stats();
  source_.reset();
}

bool ScanPiece::next(Column& batch, BatchUse& use) {
  if (!decoded_.empty()) {
    batch = std::move(decoded_.front().batch);
    use.keeper = std::move(decoded_.front().keeper);
    stats_ = decoded_.front().stats;
    decoded_.pop_front();
    return true;
  }
  if (source_) {
    const bool found = source_->next(batch, use);
    stats_ = source_->stats();
    return found;
  }
  stats_ = last_stats_;
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  return false;
}

}  // namespace colstash::detail
