#include "serde/read/chunk_cursor.h"

#include <algorithm>
#include <functional>

#include "serde/column/column_filling.h"
#include "serde/read/needed_parts.h"
#include "serde/read/selection.h"

namespace colstash::detail {

std::vector<std::size_t> live_alternatives(const Block& block) {
  std::vector<std::size_t> live;
  if (layout_of(block.schema().type) == Layout::alternatives) {
    const std::vector<std::uint64_t> rows = data_of(block)->footer().alternative_rows(
        first_chunk_of(block), first_chunk_of(block) + block.chunk_count());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] != 0) {
        live.push_back(i);
      }
    }
  }
  return live;
}

ChunkCursor::ChunkCursor(Block block, const Filter& filter, bool validate)
    : block_(std::move(block)),
      live_(live_alternatives(block_)),
      context_(data_of(block_), validate),
      positions_(&context_.scratch),
      next_chunk_(first_chunk_of(block_)),
      end_chunk_(next_chunk_ + block_.chunk_count()) {
  if (layout_of(block_.schema().type) == Layout::alternatives && live_.empty()) {
    return;  // with no record, there is no telling whose fields the filter means
  }
  tests_ = plan_filter(block_.schema(), live_, filter);
}

void ChunkCursor::keep_chunks(std::size_t begin, std::size_t end) {
  end_chunk_ = next_chunk_ + std::min(end, end_chunk_ - next_chunk_);
  next_chunk_ = std::min(next_chunk_ + begin, end_chunk_);
}

void ChunkCursor::keep_rows(std::span<const std::uint64_t> rows) {
  kept_rows_ = rows;
  end_chunk_ = chunk_of(rows.back()) + 1;
}

void ChunkCursor::stop_after(std::uint64_t rows) {
  rows_left_ = rows;
  const Footer footer = context_.data->footer();
  const std::uint64_t first = footer.first_row(next_chunk_);
  if (tests_.empty() && rows != 0 && rows < footer.first_row(end_chunk_) - first) {
    end_chunk_ = chunk_of(first + rows - 1) + 1;
  }
}

void ChunkCursor::prefetch(const ReadPlan& plan) {
  last_plan_ = &plan;
  for (std::size_t chunk = next_chunk_; chunk < end_chunk_; ++chunk) {
    if (context_.data->find(context_.data->footer().chunk(chunk).whole()) == nullptr) {
      context_.loader.will_load(parts_sure_to_be_read(chunk));
    }
  }
}

// The row must be in one of the chunks to come.
std::size_t ChunkCursor::chunk_of(std::uint64_t row) const {
  const Footer footer = context_.data->footer();
  std::size_t low = next_chunk_;
  for (std::size_t high = end_chunk_; high - low > 1;) {
    const std::size_t middle = low + (high - low) / 2;
    (footer.first_row(middle) <= row ? low : high) = middle;
  }
  return low;
}

// Those that are in the present chunk.
Rows ChunkCursor::next_kept_rows() {
  const std::uint64_t first = context_.data->footer().first_row(next_chunk_ - 1);
  const auto end = std::ranges::lower_bound(kept_rows_, first + entry_.rows);
  const std::span rows(kept_rows_.begin(), end);
  kept_rows_ = kept_rows_.subspan(rows.size());
  if (rows.back() - rows.front() + 1 == rows.size()) {
    return {rows.front() - first, rows.size()};
  }
  std::ranges::transform(
      rows, positions_.renew<std::uint32_t>(rows.size()),
      [&](std::uint64_t row) { return static_cast<std::uint32_t>(row - first); });
  return Rows(positions_.view<std::uint32_t>());
}

bool ChunkCursor::advance() {
  context_.use = nullptr;
  while (next_chunk_ < end_chunk() && rows_left_ != std::uint64_t{0}) {
    segment_.reset();
    if (!kept_rows_.empty()) {
      next_chunk_ = chunk_of(kept_rows_.front());
    }
    entry_ = context_.data->footer().chunk(next_chunk_++);
    outline_ = context_.data->footer().outline(entry_, block_.schema());
    std::vector<ColumnTest*> open_tests;
    if (!find_open_tests(*outline_, entry_.rows, open_tests)) {
      ++stats_.chunks_skipped;
      continue;
    }
    ++stats_.chunks_read;
    rows_ = kept_rows_.empty() ? Rows(0, entry_.rows) : next_kept_rows();
    if (!open_tests.empty()) {
      select(open_tests);
      read_ahead();
    }
    if (rows_left_) {
      rows_ = rows_.part(0, std::min<std::uint64_t>(rows_.size(), *rows_left_));
      *rows_left_ -= rows_.size();
    }
    if (!rows_.empty()) {
      return true;
    }
  }
  return false;
}

std::optional<ColumnSummary> ChunkCursor::summary(const NamedColumn& column) const {
  return summary_of(column.plan, outline_.value());
}

std::unique_ptr<ColumnReader> ChunkCursor::open(const ReadPlan& plan) {
  last_plan_ = &plan;
  std::unique_ptr<ColumnReader> reader = segment().open(plan);
  read_ahead();
  return reader;
}

SegmentReader& ChunkCursor::segment() {
  if (!segment_) {
    segment_.emplace(context_, entry_, block_.schema(), outline_);
  }
  return *segment_;
}

// Lists the tests that the chunk's summary does not settle, or returns false if it fails one.
bool ChunkCursor::find_open_tests(const Outline& outline, std::uint64_t rows,
                                  std::vector<ColumnTest*>& open_tests) {
  for (ColumnTest& test : tests_) {
    Matches matches = Matches::some;
    if (test.predicate.kind() == Predicate::Kind::nothing) {
      matches = Matches::none;
    } else if (const std::optional<ColumnSummary> summary = summary_of(test.column.plan, outline)) {
      matches = test.predicate.judge(*summary, rows);
    }
    if (matches == Matches::none) {
      return false;
    }
    if (matches == Matches::some || test.by_category) {
      open_tests.push_back(&test);
    }
  }
  return true;
}

void ChunkCursor::read_ahead() {
  const bool may_skip_chunks = !kept_rows_.empty() || (rows_left_ && !tests_.empty());
  if (may_skip_chunks || !context_.loader.has_read_file()) {
    return;
  }
  if (!read_ahead_) {
    read_ahead_.emplace();
  }
  read_ahead_->look_past(
      next_chunk_ - 1, end_chunk(), [&](std::size_t chunk) { return parts_sure_to_be_read(chunk); },
      context_.loader);
}

// Where the bounds leave a test open, only its column is: no row may pass.
std::vector<Part> ChunkCursor::parts_sure_to_be_read(std::size_t chunk) {
  const Footer footer = context_.data->footer();
  const SegmentEntry entry = footer.chunk(chunk);
  const Outline outline = footer.outline(entry, block_.schema());
  std::vector<ColumnTest*> open_tests;
  if (!find_open_tests(outline, entry.rows, open_tests)) {
    return {};
  }
  const ReadPlan* plan = open_tests.empty() ? last_plan_ : &open_tests[0]->column.plan;
  if (plan == nullptr) {
    return {};
  }
  return outline.part() ? needed_parts(*plan, outline) : std::vector{entry.whole()};
}

// Writes a flag for each of `rows`.
void ChunkCursor::match(ColumnTest& test, const Rows& rows, std::uint8_t* out) {
  const std::unique_ptr<ColumnReader> reader = segment().open_and_keep(test.column.plan);
  if (rows.size() != entry_.rows || !reader->match(test.predicate, out)) {
    Column decoded = make_column(*test.column.field, &context_.scratch);
    reader->read(rows, decoded);
    if (test.by_category) {
      test.by_category->match(decoded, out);
    } else {
      test.predicate.match(decoded, out);
    }
  }
}

// Tests whole columns while they are encoded, until so few rows are left that decoding is quicker.
void ChunkCursor::select(std::span<ColumnTest* const> tests) {
  constexpr std::size_t kFewRowsShare = 32;
  const std::size_t rows = entry_.rows;
  Buffer passed(&context_.scratch);
  Buffer latest(&context_.scratch);
  const std::span flags(passed.extend<std::uint8_t>(rows), rows);
  match(*tests[0], rows_, flags.data());
  std::size_t next = 1;
  for (; next < tests.size() && count_valid(flags) > rows / kFewRowsShare; ++next) {
    auto* more = latest.renew<std::uint8_t>(rows);
    match(*tests[next], rows_, more);
    std::transform(flags.begin(), flags.end(), more, flags.begin(), std::bit_and<>());
  }
  rows_ = select_rows(flags, positions_);
  for (; next < tests.size() && !rows_.empty(); ++next) {
    match(*tests[next], rows_, flags.data());
    rows_ = narrow_rows(rows_, flags.data(), positions_);
  }
}

}  // namespace colstash::detail
