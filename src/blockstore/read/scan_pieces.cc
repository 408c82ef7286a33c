#include "blockstore/read/scan_pieces.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "serde/read/block_scan.h"

namespace colstash::detail {
namespace {

// Under both a filter and a limit, there is no telling whether the next chunk will be needed.
bool may_read_ahead(const ScanOptions& options) {
  return !options.limit || options.filter.empty();
}

}  // namespace

ScanPieces::ScanPieces(const DatasetRead& read, const ScanDesign& design, bool exported)
    : read_(read),
      design_(design),
      access_(access_for(design.extent.schema, design.options)),
      threaded_(exported && read.core().options().threads > 1 && may_read_ahead(design.options)),
      pace_(read.core().options().threads, read.core().ledger().limit()) {}

std::shared_ptr<ScanPiece> ScanPieces::next(std::uint64_t rows) {
  std::shared_ptr<ScanPiece> piece;
  if (!pinned_.empty()) {
    read_.watch().check();
    piece = std::static_pointer_cast<ScanPiece>(line_->pop(read_.watch()));
    pinned_.pop_front();
  } else {
    if (!open_) {
      rows_before_ = rows;
    }
    if (at_end()) {
      return nullptr;
    }
    if (!open_) {
      read_.watch().check();
      open(pin_next());
    }
    piece = cut(false);
  }
  if (!std::exchange(going_back_, false) && threaded_ && pace_.wants_threads()) {
    fill_line();
  }
  return piece;
}

void ScanPieces::finish(const ScanPiece& piece, std::uint64_t bytes) {
  const ScanPiece::Place& place = piece.place();
  if (threaded_ && place.chunks != 0) {
    const std::uint64_t tested = place.rows / place.chunks * piece.stats().chunks_read;
    pace_.add(place.chunks, bytes, design_.options.filter.empty() ? 0 : tested);
  }
}

void ScanPieces::go_back_to(std::size_t partition) {
  line_.reset();
  pinned_.clear();
  line_has_failed_ = false;
  if (partition_ != partition + 1 || open_) {
    computed_.clear();  // they would no longer come next
  }
  open_.reset();
  partition_ = partition;
  going_back_ = true;
}

bool ScanPieces::at_end() const {
  const std::optional<std::uint64_t>& limit = design_.options.limit;
  return partition_ == design_.extent.partitions || (limit && rows_before_ >= *limit);
}

void ScanPieces::open(std::shared_ptr<const Pin> pin) {
  Block block = block_of(pin);
  open_ = Open{std::move(pin), std::move(block)};
  if (threaded_ && open_->pin->footer().dictionary_count() != 0) {
    open_->entries = std::make_shared<SharedEntries>();
  }
}

// Missing partitions are computed several at a time; but the first alone, as it may be all that the
// reader wants, and under a limit each alone.
std::shared_ptr<const Pin> ScanPieces::pin_next() {
  if (going_back_) {
    return read_.pin(partition_, access_, read_.watch());
  }
  if (computed_.empty()) {
    const std::size_t most =
        partition_ == 0 || design_.options.limit
            ? 1
            : std::min(read_.core().options().threads, design_.extent.partitions - partition_);
    std::size_t missing = 0;
    while (missing < most && read_.must_compute(partition_ + missing)) {
      ++missing;
    }
    if (missing < 2) {
      return read_.pin(partition_, access_, read_.watch());
    }
    computed_.resize(missing);
    read_.core().workers().run(missing, read_.watch(),
                               [&](std::size_t number, const CallWatch& watch) {
                                 computed_[number] = read_.pin(partition_ + number, access_, watch);
                               });
  }
  std::shared_ptr<const Pin> pin = std::move(computed_.front());
  computed_.pop_front();
  return pin;
}

std::shared_ptr<ScanPiece> ScanPieces::cut(bool ahead) {
  const Open from = *open_;
  const Footer footer = from.pin->footer();
  const std::size_t left = footer.chunk_count() - from.next_chunk;
  const std::size_t chunks = threaded_ && !going_back_ ? std::min(left, pace_.chunks()) : left;
  const ScanPart part{.dictionaries = &design_.dictionaries,
                      .begin_chunk = from.next_chunk,
                      .end_chunk = from.next_chunk + chunks,
                      .entries = from.entries};
  ScanOptions options = design_.options;
  if (options.limit) {
    *options.limit -= rows_before_;
  }
  const std::uint64_t rows = footer.first_row(part.end_chunk) - footer.first_row(part.begin_chunk);
  const bool is_last = chunks == left || (options.limit && threaded_ && rows >= *options.limit);
  const auto open_source = [&]() -> std::unique_ptr<BatchSource> {
    if (rows == 0) {
      return nullptr;
    }
    auto source = scan_as_dataset(from.block, design_.extent.schema, std::move(options), part);
    if (ahead && !design_.options.limit) {
      source->prefetch();
    }
    return source;
  };
  auto piece =
      std::make_shared<ScanPiece>(ScanPiece::Place{partition_, from.pin, chunks, rows, is_last},
                                  open_source, design_.schema, pace_.most_bytes());
  rows_before_ += rows;
  open_->next_chunk = part.end_chunk;
  if (is_last) {
    open_.reset();
    ++partition_;
  }
  return piece;
}

// Null if the next partition would have to be computed, which waits until it is wanted. A failure
// becomes a piece, so that it comes after the rows before it.
std::shared_ptr<ScanPiece> ScanPieces::cut_ahead() {
  try {
    if (!open_ && !computed_.empty()) {
      open(pin_next());
    } else if (!open_) {
      if (read_.must_compute(partition_)) {
        return nullptr;
      }
      open(read_.pin(partition_, access_, read_.watch().for_worker()));
    }
  } catch (const Error&) {
    const auto fail_again = []() -> std::unique_ptr<BatchSource> { throw; };
    return std::make_shared<ScanPiece>(ScanPiece::Place{partition_}, fail_again, design_.schema, 0);
  }
  return cut(true);
}

void ScanPieces::fill_line() {
  while (pinned_.size() < pace_.pieces_ahead() && !line_has_failed_ && !at_end()) {
    const bool needs_pin = !open_;
    if (needs_pin &&
        std::accumulate(pinned_.begin(), pinned_.end(), std::uint64_t{0}) >= pace_.pinned_ahead()) {
      return;
    }
    std::shared_ptr<ScanPiece> piece = cut_ahead();
    if (!piece) {
      return;
    }
    if (!line_) {
      line_.emplace(read_.core().workers(), read_.core());
    }
    const std::shared_ptr<const Pin>& pin = piece->place().pin;
    line_has_failed_ = piece->has_failed();
    pinned_.push_back(needs_pin && pin ? pin->bytes() : 0);
    line_->push(std::move(piece));
  }
}

}  // namespace colstash::detail
