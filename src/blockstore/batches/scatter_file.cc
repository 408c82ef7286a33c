#include "blockstore/batches/scatter_file.h"

#include <algorithm>
#include <bit>
#include <exception>
#include <numeric>
#include <utility>

#include "blockstore/read/scan_piece.h"
#include "serde/column/column_filling.h"
#include "serde/column/flat_column.h"
#include "serde/format/checksum.h"

namespace colstash::detail {
namespace {

constexpr std::size_t kWindowsAhead = 2;
// A larger piece is no quicker to read from a disk, and makes a window that no cache holds.
constexpr double kAmplePiece = 256 << 10;
constexpr double kLeastPiece = 4 << 10;
constexpr std::uint64_t kMostWindowRows = std::uint64_t{1} << 31;

// The rows of a pile, window by window.
struct SortedPile {
  SortedPile(const Pile& pile, std::uint64_t window_rows, std::size_t windows)
      : starts(windows + 1), picks(pile.places.size()), places(pile.places.size()) {
    for (const std::uint64_t place : pile.places) {
      ++starts[place / window_rows + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::size_t> next = starts;
    pile.for_each_row([&](Pick pick, std::uint64_t place) {
      const std::size_t at = next[place / window_rows]++;
      picks[at] = pick;
      places[at] = static_cast<std::uint32_t>(place % window_rows);
    });
  }

  std::vector<std::size_t> starts;
  std::vector<Pick> picks;
  std::vector<std::uint32_t> places;  // each within its window
};

// A piece is a checksum of the rest, the rows, and their places.
void append_piece(const Column& rows, std::span<const std::uint32_t> places, Buffer& out) {
  const std::size_t start = out.size();
  out.push(std::uint64_t{0});
  write_flat(rows, out);
  out.append(places.data(), places.size_bytes());
  store(out.data() + start, checksum(out.view().subspan(start + sizeof(std::uint64_t))));
}

}  // namespace

class ScatterFile::Load final : public TaskLine::Task {
 public:
  Load(const ScatterFile& file, std::uint64_t first)
      : store_(file.core_.shared_from_this()), file_(file), first_(first) {}

  void run() noexcept override {
    try {
      window_ = file_.load(first_);
    } catch (...) {  // NOLINT(bugprone-empty-catch): take() tries again, and throws
    }
  }
  void stop() noexcept override {}

  Window take() { return window_ ? std::move(*window_) : file_.load(first_); }

 private:
  const std::shared_ptr<const Storage> store_;
  const ScatterFile& file_;
  const std::uint64_t first_;
  std::optional<Window> window_;
};

ScatterFile::ScatterFile(StoreCore& core, std::string name, const Schema& schema,
                         std::uint64_t rows, std::size_t batch_rows, std::uint64_t pile_bytes)
    : core_(core),
      name_(std::move(name)),
      schema_(schema),
      rows_(rows),
      batch_rows_(batch_rows),
      pile_bytes_(pile_bytes),
      sink_(core.spill_directory().sink(name_, {})),
      line_(core.workers(), core) {}

// Goes by the size of the rows so far. If later ones are larger, windows are halved.
void ScatterFile::size_windows() {
  const double row_bytes = static_cast<double>(bytes_added_) / static_cast<double>(rows_added_);
  const auto pile_bytes = static_cast<double>(pile_bytes_);
  const double runs = 1 + row_bytes * static_cast<double>(rows_) / pile_bytes;
  const double least_piece = kLeastPiece + static_cast<double>(footprint(make_column(schema_)));
  const double bytes =
      std::max(std::min(runs * kAmplePiece, pile_bytes / (kWindowsAhead + 1)), runs * least_piece);
  const std::uint64_t rows =
      std::min(static_cast<std::uint64_t>(bytes / row_bytes), kMostWindowRows);
  const std::uint64_t fitting =
      batch_rows_ * std::bit_floor(std::max<std::uint64_t>(rows / batch_rows_, 1));
  window_rows_ = runs_.empty() ? fitting : std::min(window_rows_, fitting);
}

void ScatterFile::add(const Pile& pile, const CallWatch& watch) {
  if (pile.places.empty()) {
    return;
  }
  rows_added_ += pile.places.size();
  bytes_added_ += pile.bytes + pile.places.size() * Pile::kBytesToPlace;
  size_windows();
  const std::size_t windows = (rows_ - 1) / window_rows_ + 1;
  const SortedPile sorted(pile, window_rows_, windows);
  const std::vector<const Column*> sources = columns_of(pile.sources);

  Run run{window_rows_, {runs_.empty() ? kHeaderSize : runs_.back().offsets.back()}};
  run.offsets.reserve(windows + 1);
  Column rows = make_column(schema_);
  Buffer pieces;
  for (std::size_t window = 0; window < windows; ++window) {
    const std::size_t first = sorted.starts[window];
    const std::size_t count = sorted.starts[window + 1] - first;
    const std::size_t before = pieces.size();
    if (count != 0) {
      gather(sources, std::span(sorted.picks).subspan(first, count), rows);
      append_piece(rows, std::span(sorted.places).subspan(first, count), pieces);
    }
    run.offsets.push_back(run.offsets.back() + pieces.size() - before);
    if (static_cast<double>(pieces.size()) >= kAmplePiece || window + 1 == windows) {
      sink_->append(pieces.view());
      pieces.clear();
      watch.check();
    }
  }
  runs_.push_back(std::move(run));
}

void ScatterFile::finish() {
  file_ = sink_->read_back();
}

Window ScatterFile::next(const CallWatch& watch) {
  for (; loading_ <= kWindowsAhead && next_to_load_ < rows_; ++loading_) {
    line_.push(std::make_shared<Load>(*this, next_to_load_));
    next_to_load_ += window_rows_;
  }
  --loading_;
  return std::static_pointer_cast<Load>(line_.pop(watch))->take();
}

Window ScatterFile::load(std::uint64_t first) const {
  Window window{.picks = std::vector<Pick>(std::min(window_rows_, rows_ - first))};
  for (const Run& run : runs_) {
    const std::size_t piece = first / run.window_rows;
    const std::uint64_t size = run.offsets[piece + 1] - run.offsets[piece];
    if (size == 0) {
      continue;
    }
    const auto bytes = std::make_shared<Buffer>();
    file_->read(run.offsets[piece], {bytes->extend(size), size});
    window.sources.push_back({make_column(schema_), bytes});
    load_piece(bytes->view(), first % run.window_rows, window);
  }
  return window;
}

// Fills the last of the window's sources. The piece's own window began `skipped` places earlier.
void ScatterFile::load_piece(Bytes piece, std::uint64_t skipped, Window& window) const {
  ByteReader reader(piece);
  if (const auto expected = reader.read<std::uint64_t>(); expected != checksum(reader.rest())) {
    fail(ErrorCode::corrupt, "the spill file of ", name_, " is damaged");
  }
  Column& rows = window.sources.back().batch;
  read_flat(reader, rows);
  const auto source = static_cast<std::uint32_t>(window.sources.size() - 1);
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    if (const std::uint64_t place = reader.read<std::uint32_t>() - skipped;
        place < window.picks.size()) {
      window.picks[place] = {source, row};
    }
  }
}

}  // namespace colstash::detail
