#include "serde/read/chunk_filter.h"

#include <algorithm>
#include <functional>
#include <span>

#include "serde/column/column_filling.h"
#include "serde/read/needed_parts.h"
#include "serde/read/selection.h"

namespace colstash::detail {
namespace {

using Flags = std::span<std::uint8_t>;

Matches judge(const ColumnTest& test, const Outline& outline, std::size_t rows) {
  const std::optional<ColumnSummary> summary = summary_of(test.column->plan, outline);
  const Matches matches = summary ? test.predicate.judge(*summary, rows) : Matches::some;
  return matches == Matches::all && test.by_category ? Matches::some : matches;
}

// Fills `open` if the answer is Matches::some.
Matches prune(const FilterNode& node, const Outline& outline, std::size_t rows, OpenNode& open) {
  open.node = &node;
  if (node.test) {
    return judge(*node.test, outline, rows);
  }
  const Matches decisive = node.any ? Matches::all : Matches::none;
  for (const FilterNode& child : node.children) {
    OpenNode open_child;
    const Matches matches = prune(child, outline, rows, open_child);
    if (matches == decisive) {
      return decisive;
    }
    if (matches == Matches::some) {
      open.children.push_back(std::move(open_child));
    }
  }
  if (open.children.empty()) {
    return node.any ? Matches::none : Matches::all;
  }
  return Matches::some;
}

// Tests whole columns while they are encoded, until so few rows are left that decoding is quicker.
class Selector {
 public:
  Selector(SegmentReader& segment, std::size_t rows) : segment_(segment), all_(0, rows) {}

  Rows select(std::span<const OpenNode> nodes, Buffer& positions) {
    Buffer buffer(segment_.scratch());
    const Flags flags = flags_for(all_, buffer);
    keep(nodes[0], all_, flags, all_.size());
    std::size_t next = 1;
    for (; next < nodes.size(); ++next) {
      const std::size_t count = count_valid(flags);
      if (is_few(count)) {
        break;
      }
      keep(nodes[next], all_, flags, count);
    }
    Rows rows = select_rows(flags, positions);
    for (; next < nodes.size() && !rows.empty(); ++next) {
      keep(nodes[next], rows, flags.first(rows.size()), rows.size());
      rows = narrow_rows(rows, flags.data(), positions);
    }
    return rows;
  }

 private:
  static Flags flags_for(const Rows& rows, Buffer& buffer) {
    return {buffer.renew<std::uint8_t>(rows.size()), rows.size()};
  }

  bool is_few(std::size_t count) const {
    constexpr std::size_t kFewRowsShare = 32;
    return count <= all_.size() / kFewRowsShare;
  }

  // There is a flag for each of `rows`, and `count` of them are set. Clears those of the rows that
  // fail. If the count is of all the rows, the flags need not really have been set.
  void keep(const OpenNode& open, const Rows& rows, Flags flags, std::size_t count) {
    if (open.node->test) {
      keep_matches(*open.node->test, rows, flags, count);
    } else if (open.node->any) {
      keep_any(open.children, rows, flags, count);
    } else {
      for (std::size_t next = 0; next < open.children.size() && count != 0; ++next) {
        keep(open.children[next], rows, flags, count);
        count = count_valid(flags);
      }
    }
  }

  // Each node is asked only about the rows that those before it have failed.
  void keep_any(std::span<const OpenNode> nodes, const Rows& rows, Flags flags, std::size_t count) {
    if (count == rows.size()) {
      std::ranges::fill(flags, 1);
    }
    Buffer failed_buffer(segment_.scratch());
    Buffer passed_buffer(segment_.scratch());
    const Flags failed = flags_for(rows, failed_buffer);
    const Flags passed = flags_for(rows, passed_buffer);
    std::ranges::copy(flags, failed.begin());
    for (std::size_t next = 0; next < nodes.size() && count != 0; ++next) {
      std::ranges::copy(failed, passed.begin());
      keep(nodes[next], rows, passed, count);
      std::ranges::transform(failed, passed, failed.begin(), std::bit_xor<>());
      count = count_valid(failed);
    }
    std::ranges::transform(flags, failed, flags.begin(), std::bit_xor<>());
  }

  void keep_matches(ColumnTest& test, const Rows& rows, Flags flags, std::size_t count) {
    if (count == rows.size()) {
      match(test, rows, flags.data());
    } else if (rows.size() == all_.size() && is_few(count)) {
      const Rows few = select_rows(flags, few_);
      const Flags matches = flags_for(few, latest_);
      match(test, few, matches.data());
      for (std::size_t i = 0; i < few.size(); ++i) {
        flags[few[i]] = matches[i];
      }
    } else {
      const Flags matches = flags_for(rows, latest_);
      match(test, rows, matches.data());
      std::transform(flags.begin(), flags.end(), matches.begin(), flags.begin(), std::bit_and<>());
    }
  }

  // Writes a flag for each of `rows`.
  void match(ColumnTest& test, const Rows& rows, std::uint8_t* out) {
    const std::unique_ptr<ColumnReader> reader = segment_.open_and_keep(test.column->plan);
    if (rows.size() != all_.size() || !reader->match(test.predicate, out)) {
      Column decoded = make_column(*test.column->field, segment_.scratch());
      reader->read(rows, decoded);
      if (test.by_category) {
        test.by_category->match(decoded, out);
      } else {
        test.predicate.match(decoded, out);
      }
    }
  }

  SegmentReader& segment_;
  const Rows all_;
  Buffer latest_{segment_.scratch()};
  Buffer few_{segment_.scratch()};
};

}  // namespace

ChunkFilter::ChunkFilter(const FilterNode& root, const Outline& outline, std::size_t rows)
    : rows_(rows), matches_(prune(root, outline, rows, open_)) {}

const ReadPlan& ChunkFilter::first_plan() const {
  const OpenNode* open = &open_;
  while (!open->node->test) {
    open = &open->children.front();
  }
  return open->node->test->column->plan;
}

Rows ChunkFilter::select(SegmentReader& segment, Buffer& positions) const {
  const bool is_all_of = !open_.node->test && !open_.node->any;
  return Selector(segment, rows_)
      .select(is_all_of ? std::span(open_.children) : std::span(&open_, 1), positions);
}

}  // namespace colstash::detail
