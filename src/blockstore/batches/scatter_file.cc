#include "blockstore/batches/scatter_file.h"

#include <algorithm>
#include <bit>
#include <functional>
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

// Smaller writes cost the system more for each byte.
constexpr std::uint64_t kAmpleWrite = 1 << 20;
constexpr std::size_t kWritesAhead = 2;

// A piece is a checksum of the rest, the rows, and their places.
void append_piece(const Column& rows, std::span<const std::uint32_t> places, Buffer& out) {
  const std::size_t start = out.size();
  out.push(std::uint64_t{0});
  write_flat(rows, out);
  out.append(places.data(), places.size_bytes());
  store(out.data() + start, checksum(out.view().subspan(start + sizeof(std::uint64_t))));
}

// The rows of a pile, window by window.
class SortedPile {
 public:
  SortedPile(const Pile& pile, std::uint64_t window_rows, std::size_t windows)
      : sources_(columns_of(pile.sources)),
        starts_(windows + 1),
        picks_(pile.places.size()),
        places_(pile.places.size()) {
    for (const std::uint64_t place : pile.places) {
      ++starts_[place / window_rows + 1];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::vector<std::size_t> next = starts_;
    pile.for_each_row([&](Pick pick, std::uint64_t place) {
      const std::size_t at = next[place / window_rows]++;
      picks_[at] = pick;
      places_[at] = static_cast<std::uint32_t>(place % window_rows);
    });
  }

  // Adds nothing if the window has none of the rows.
  void append_piece_of(std::size_t window, Column& scratch, Buffer& out) const {
    const std::size_t first = starts_[window];
    if (const std::size_t count = starts_[window + 1] - first; count != 0) {
      gather(sources_, std::span(picks_).subspan(first, count), scratch);
      append_piece(scratch, std::span(places_).subspan(first, count), out);
    }
  }

 private:
  std::vector<const Column*> sources_;
  std::vector<std::size_t> starts_;
  std::vector<Pick> picks_;
  std::vector<std::uint32_t> places_;  // each within its window
};

// The pieces of some windows, one after another.
struct Pieces {
  Buffer bytes{};
  std::vector<std::size_t> ends{};
};

// Work that a spare thread may do before its result is asked for.
template <class Result>
class Ahead final : public TaskLine::Task {
 public:
  Ahead(StoreCore& core, std::function<Result()> work)
      : store_(core.shared_from_this()), work_(std::move(work)) {}

  void run() noexcept override {
    try {
      result_ = work_();
    } catch (...) {  // NOLINT(bugprone-empty-catch): take() tries again, and throws
    }
  }
  void stop() noexcept override {}

  static Result take(TaskLine& line, const CallWatch& watch) {
    const auto task = std::static_pointer_cast<Ahead>(line.pop(watch));
    return task->result_ ? std::move(*task->result_) : task->work_();
  }

 private:
  const std::shared_ptr<const Storage> store_;
  const std::function<Result()> work_;
  std::optional<Result> result_;
};

}  // namespace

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
  const std::uint64_t piece_bytes = pile.bytes / windows + 1;
  const std::size_t step = std::min(kAmpleWrite, pile.bytes / (2 * kWritesAhead)) / piece_bytes + 1;
  const auto make_pieces = [&](std::size_t first) {
    Pieces pieces;
    pieces.bytes.reserve(step * piece_bytes / 4 * 5);
    Column scratch = make_column(schema_);
    for (std::size_t window = first; window < std::min(first + step, windows); ++window) {
      sorted.append_piece_of(window, scratch, pieces.bytes);
      pieces.ends.push_back(pieces.bytes.size());
    }
    return pieces;
  };

  Run run{window_rows_, {runs_.empty() ? kHeaderSize : runs_.back().offsets.back()}};
  run.offsets.reserve(windows + 1);
  TaskLine line(core_.workers(), core_);
  for (std::size_t written = 0, begun = 0; written < windows; written += step) {
    for (; begun < windows && begun <= written + kWritesAhead * step; begun += step) {
      line.push(std::make_shared<Ahead<Pieces>>(core_, [&, begun] { return make_pieces(begun); }));
    }
    const Pieces pieces = Ahead<Pieces>::take(line, watch);
    sink_->append(pieces.bytes.view());
    const std::uint64_t start = run.offsets.back();
    for (const std::size_t end : pieces.ends) {
      run.offsets.push_back(start + end);
    }
    watch.check();
  }
  runs_.push_back(std::move(run));
}

void ScatterFile::finish() {
  file_ = sink_->read_back();
}

Window ScatterFile::next(const CallWatch& watch) {
  for (; loading_ <= kWindowsAhead && next_to_load_ < rows_; ++loading_) {
    line_.push(std::make_shared<Ahead<Window>>(
        core_, [this, first = next_to_load_] { return load(first); }));
    next_to_load_ += window_rows_;
  }
  --loading_;
  return Ahead<Window>::take(line_, watch);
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
