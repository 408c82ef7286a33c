// How a scan is cut into pieces for threads, and how far ahead they may get.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace colstash::detail {

/// Goes by what the scan has cost so far, in bytes: so it needs no model of types or filters, and
/// is the same on every run.
class ScanPace {
 public:
  ScanPace(std::size_t threads, std::uint64_t memory_limit)
      : threads_(threads),
        allowance_(memory_limit / kAllowancesInLimit),
        piece_bytes_(std::clamp(allowance_ / 4, kLeastPiece, kUsualPiece)) {}

  /// Hears of a piece that has been read: the bytes that it gave, and the rows that it tested.
  void add(std::size_t chunks, std::uint64_t bytes, std::uint64_t tested_rows) {
    const std::uint64_t cost = bytes + kBytesForTest * tested_rows;
    chunk_cost_ = std::max<std::uint64_t>(cost / std::max<std::size_t>(chunks, 1), chunk_cost_ / 2);
    chunk_bytes_ = bytes / std::max<std::size_t>(chunks, 1);
    last_cost_ = cost;
    total_cost_ += cost;
    has_begun_ = true;
  }

  /// Whether the scan has shown itself long enough, and its pieces large enough, to repay threads.
  bool wants_threads() const { return total_cost_ >= piece_bytes_ && last_cost_ >= kLeastPiece; }
  /// For the next piece.
  std::size_t chunks() const {
    return has_begun_ ? std::min(piece_bytes_ / (chunk_cost_ + 1) + 1, kMostChunks) : 1;
  }
  /// Where a piece stops decoding ahead, if it turns out far larger than those before.
  std::uint64_t most_bytes() const { return 2 * std::max(piece_bytes_, chunk_bytes_); }
  /// How many pieces may wait for the consumer.
  std::size_t pieces_ahead() const {
    return std::clamp<std::uint64_t>(allowance_ / std::max(piece_bytes_, chunk_bytes_), 1,
                                     2 * threads_);
  }
  /// The bytes of blocks that may be pinned for them.
  std::uint64_t pinned_ahead() const { return allowance_; }

 private:
  static constexpr std::uint64_t kAllowancesInLimit = 8;
  // Starting a thread takes about as long as decoding the first of these.
  static constexpr std::uint64_t kLeastPiece = std::uint64_t{128} << 10;
  static constexpr std::uint64_t kUsualPiece = std::uint64_t{2} << 20;
  static constexpr std::uint64_t kMostChunks = 16;
  static constexpr std::uint64_t kBytesForTest = 2;

  std::size_t threads_;
  std::uint64_t allowance_;
  std::uint64_t piece_bytes_;
  std::uint64_t chunk_cost_ = 0;  // falls slowly, since skipped chunks come in runs
  std::uint64_t chunk_bytes_ = 0;
  std::uint64_t last_cost_ = 0;
  std::uint64_t total_cost_ = 0;
  bool has_begun_ = false;
};

}  // namespace colstash::detail
