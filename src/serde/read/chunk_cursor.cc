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
      next_chunk_(first_chunk_of(block_)) {
  if (layout_of(block_.schema().type) == Layout::alternatives && live_.empty()) {
    return;  // with no record, there is no telling whose fields the filter means
  }
  filter_ = plan_filter(block_.schema(), live_, filter);
}

bool ChunkCursor::advance() {
  context_.use = nullptr;
  while (next_chunk_ < end_chunk()) {
    segment_.reset();
    entry_ = context_.data->footer().chunk(next_chunk_++);
    outline_ = context_.data->footer().outline(entry_, block_.schema());
    const ChunkFilter filter(filter_.root, *outline_, entry_.rows);
    if (filter.matches() == Matches::none) {
      ++stats_.chunks_skipped;
      continue;
    }
    ++stats_.chunks_read;
    rows_ = {0, entry_.rows};
    if (filter.matches() == Matches::some) {
      rows_ = filter.select(segment(), positions_);
      read_ahead();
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
  if (!context_.loader.has_read_file()) {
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
