#include "serde/read/chunk_cursor.h"

namespace colstash::detail {
namespace {

// Lists the rows whose flag is set. `flags` is followed by zeros up to a multiple of eight, and
// one position more than those returned may be overwritten.
std::size_t list_rows(const std::uint8_t* flags, std::size_t rows, std::uint32_t* positions) {
  constexpr std::uint32_t kGroup = 8;
  std::size_t count = 0;
  for (std::uint32_t first = 0; first < rows; first += kGroup) {
    if (load<std::uint64_t>(flags + first) == 0) {
      continue;
    }
    for (std::uint32_t row = first; row < first + kGroup; ++row) {
      positions[count] = row;
      count += flags[row];
    }
  }
  return count;
}

}  // namespace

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
      spare_(&context_.scratch),
      positions_(&context_.scratch),
      next_chunk_(first_chunk_of(block_)) {
  if (layout_of(block_.schema().type) == Layout::alternatives && live_.empty()) {
    return;  // with no record, there is no telling whose fields the filter means
  }
  for (const Condition& condition : filter) {
    NamedColumn column = plan_column(block_.schema(), live_, condition.column, Dictionaries::kept);
    const Predicate predicate(condition, *column.field);
    tests_.push_back({std::move(column), predicate});
  }
}

bool ChunkCursor::advance() {
  context_.use = nullptr;
  while (next_chunk_ < first_chunk_of(block_) + block_.chunk_count()) {
    segment_.reset();
    entry_ = context_.data->footer().chunk(next_chunk_++);
    std::vector<const Test*> open_tests;
    if (!find_open_tests(open_tests)) {
      ++stats_.chunks_skipped;
      continue;
    }
    ++stats_.chunks_read;
    rows_ = {0, entry_.rows};
    if (!open_tests.empty()) {
      select(open_tests);
    }
    if (!rows_.empty()) {
      return true;
    }
  }
  return false;
}

std::unique_ptr<ColumnReader> ChunkCursor::open(const ReadPlan& plan) {
  if (!segment_) {
    segment_.emplace(context_, entry_, block_.schema(), spare_);
  }
  return segment_->open(plan);
}

// Lists the tests that the chunk's summary does not settle, or returns false if it fails one.
bool ChunkCursor::find_open_tests(std::vector<const Test*>& open_tests) const {
  if (tests_.empty()) {
    return true;
  }
  const ChunkSummary chunk = summary();
  for (const Test& test : tests_) {
    Matches matches = Matches::some;
    if (test.predicate.kind() == Predicate::Kind::nothing) {
      matches = Matches::none;
    } else if (test.column.summary) {
      matches = test.predicate.judge(chunk.columns[*test.column.summary], entry_.rows);
    }
    if (matches == Matches::none) {
      return false;
    }
    if (matches == Matches::some) {
      open_tests.push_back(&test);
    }
  }
  return true;
}

void ChunkCursor::match(const Test& test, std::uint8_t* out) {
  const std::unique_ptr<ColumnReader> reader = open(test.column.plan);
  if (!reader->match(test.predicate, out)) {
    Column decoded(*test.column.field, &context_.scratch);
    reader->read({0, entry_.rows}, decoded);
    test.predicate.match(decoded, out);
  }
}

void ChunkCursor::select(const std::vector<const Test*>& tests) {
  const std::size_t rows = entry_.rows;
  Buffer passed(&context_.scratch);
  Buffer latest(&context_.scratch);
  auto* flags = passed.extend<std::uint8_t>(rows);
  match(*tests[0], flags);
  for (std::size_t i = 1; i < tests.size() && std::memchr(flags, 1, rows) != nullptr; ++i) {
    auto* more = latest.renew<std::uint8_t>(rows);
    match(*tests[i], more);
    for (std::size_t row = 0; row < rows; ++row) {
      flags[row] &= more[row];
    }
  }

  const std::size_t count = count_valid({flags, rows});
  if (count == 0) {
    rows_ = {};
    return;
  }
  // A filter on a sorted column keeps one range, which decodes faster than a list.
  const auto* first = static_cast<const std::uint8_t*>(std::memchr(flags, 1, rows));
  if (std::memchr(first, 0, count) == nullptr) {
    rows_ = {static_cast<std::size_t>(first - flags), count};
    return;
  }
  std::memset(flags + rows, 0, sizeof(std::uint64_t));
  auto* positions = positions_.renew<std::uint32_t>(count);
  rows_ = Rows(Positions(positions, list_rows(flags, rows, positions)));
}

}  // namespace colstash::detail
