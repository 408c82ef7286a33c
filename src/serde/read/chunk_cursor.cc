#include "serde/read/chunk_cursor.h"

#include "serde/read/chunk_filter.h"
#include "serde/read/needed_parts.h"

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
  filter_ = plan_filter(block_.schema(), live_, filter);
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
  if (!has_filter() && rows != 0 && rows < footer.first_row(end_chunk_) - first) {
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
    const ChunkFilter filter(filter_.root, *outline_, entry_.rows);
    if (filter.matches() == Matches::none) {
      ++stats_.chunks_skipped;
      continue;
    }
    ++stats_.chunks_read;
    rows_ = kept_rows_.empty() ? Rows(0, entry_.rows) : next_kept_rows();
    if (filter.matches() == Matches::some) {
      rows_ = filter.select(segment(), positions_);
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
  return exact_summary_of(column.plan, outline_.value());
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

void ChunkCursor::read_ahead() {
  const bool may_skip_chunks = !kept_rows_.empty() || (rows_left_ && has_filter());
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

// Where the bounds leave tests open, only the first one's column is: it may settle every row.
std::vector<Part> ChunkCursor::parts_sure_to_be_read(std::size_t chunk) {
  const Footer footer = context_.data->footer();
  const SegmentEntry entry = footer.chunk(chunk);
  const Outline outline = footer.outline(entry, block_.schema());
  const ChunkFilter filter(filter_.root, outline, entry.rows);
  if (filter.matches() == Matches::none) {
    return {};
  }
  const ReadPlan* plan = filter.matches() == Matches::all ? last_plan_ : &filter.first_plan();
  if (plan == nullptr) {
    return {};
  }
  return outline.part() ? needed_parts(*plan, outline) : std::vector{entry.whole()};
}

}  // namespace colstash::detail
