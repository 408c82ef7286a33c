// Reads lists, whose lengths say which elements each row has.
#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/reduce_kernels.h"
#include "serde/encodings/numbers/tile.h"
#include "serde/read/node_reader.h"

namespace colstash::detail {
namespace {

// Above this many elements, copying a list costs less than finding each element.
constexpr std::size_t kLongList = 12;
// One request for fewer rows than one in so many is not worth finding every offset for.
constexpr std::size_t kRowsForEachFew = 1024;

// The elements of one row.
struct Span {
  std::uint32_t begin;
  std::uint32_t end;
};
using Spans = std::span<const Span>;

class ListReader final : public NodeReader {
 public:
  ListReader(const ReadPlan& plan, const Node& node, SegmentReader& segment)
      : NodeReader(node, segment),
        offsets_(segment.scratch()),
        spans_(segment.scratch()),
        positions_(segment.scratch()) {
    const Node elements = SegmentNodes::Children(segment.nodes(), node).at(0);
    if (segment.untrusted()) {
      decode_offsets(elements.rows);
    }
    elements_ = open_column(plan.children[0], elements, segment);
  }

 private:
  // Checks that there are so many `elements`, if those are given.
  void decode_offsets(std::optional<std::size_t> elements = std::nullopt) {
    auto* offsets = offsets_.renew<std::uint32_t>(node().rows + 1);
    const std::size_t valid = node().valid_rows();
    if (valid != 0) {
      open_values(kUint32)->read(0, valid, offsets + 1);
    }
    offsets[0] = 0;
    if (elements) {
      require_sound(numbers::reduce_kernels(kUint32.width).sum(offsets + 1, valid, 0) == *elements,
                    "the lengths of lists do not add up to their elements");
    }
    numbers::map_kernels(kUint32.width).accumulate(offsets + 1, valid, 0);
    spread_ends(offsets + 1, validity(), valid);
  }

  void read_values(const Rows& rows, const Rows& values, Column& out) override {
    const bool few = offsets_.empty() && rows.size() * kRowsForEachFew <= node().rows &&
                     !std::exchange(has_added_up_, true);
    if (!few && offsets_.empty()) {
      decode_offsets();
    }
    if (!few && rows.is_range()) {
      return read_range(rows, out);
    }
    const Spans spans = few ? add_up_spans(rows.size(), values, out) : look_up_spans(rows.list());
    auto* offsets = buffers_of(out).offsets.renew<std::uint32_t>(rows.size() + 1);
    offsets[0] = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      offsets[i + 1] = offsets[i] + (spans[i].end - spans[i].begin);
    }
    const std::size_t elements = offsets[rows.size()];
    if (rows.is_range()) {
      elements_->read({elements == 0 ? 0 : spans.back().end - elements, elements}, out.child(0));
    } else if (out.child(0).layout() == Layout::fixed && elements > kLongList * rows.size()) {
      copy_elements(spans, elements, out.child(0));
    } else {
      gather_elements(spans, elements, out.child(0));
    }
  }

  void read_range(const Rows& rows, Column& out) {
    auto* offsets = buffers_of(out).offsets.renew<std::uint32_t>(rows.size() + 1);
    const std::uint32_t* range = offsets_.data<std::uint32_t>() + rows[0];
    const std::uint32_t first = range[0];
    std::transform(range, range + rows.size() + 1, offsets,
                   [first](std::uint32_t offset) { return offset - first; });
    elements_->read({first, offsets[rows.size()]}, out.child(0));
  }

  Spans look_up_spans(Positions rows) {
    const auto* stored = offsets_.data<std::uint32_t>();
    std::ranges::transform(rows, spans_.renew<Span>(rows.size()), [stored](std::uint32_t row) {
      return Span{stored[row], stored[row + 1]};
    });
    return spans_.view<Span>();
  }

  // Sums the lengths as far as the last row, a tile at a time. A null row lies where the last
  // ended.
  Spans add_up_spans(std::size_t rows, const Rows& values, const Column& out) {
    const std::shared_ptr<NumberDecoder> lengths = open_values(kUint32);
    numbers::Tile tile;
    std::size_t summed = 0;
    std::uint32_t total = 0;
    const auto total_before = [&](std::size_t value) {
      numbers::for_each_tile(
          value - summed, kUint32.width, [&](std::size_t first, std::size_t some) {
            lengths->read(summed + first, some, tile.data());
            total += static_cast<std::uint32_t>(
                numbers::reduce_kernels(kUint32.width).sum(tile.data(), some, 0));
          });
      summed = value;
      return total;
    };
    Span* spans = spans_.renew<Span>(rows);
    for (std::size_t row = 0, valid = 0; row < rows; ++row) {
      spans[row].begin = out.is_null(row) ? total : total_before(values[valid]);
      spans[row].end = out.is_null(row) ? total : total_before(values[valid++] + 1);
    }
    return spans_.view<Span>();
  }

  void gather_elements(Spans spans, std::size_t elements, Column& out) {
    auto* next = positions_.renew<std::uint32_t>(elements);
    for (const Span span : spans) {
      std::iota(next, next + (span.end - span.begin), span.begin);
      next += span.end - span.begin;
    }
    elements_->read(Rows(positions_.view<std::uint32_t>()), out);
  }

  // Decodes the elements of nearby rows as one range, and copies each run of rows out of it.
  void copy_elements(Spans spans, std::size_t elements, Column& out) {
    make_empty(out);
    buffers_of(out).values.reserve(elements * value_width(out.field()));
    Column range = make_column(out.field(), segment().scratch());
    while (!spans.empty()) {
      const Spans near = spans.first(count_near(spans));
      const std::uint32_t first = near.front().begin;
      segment().read_into_scratch(*elements_, {first, near.back().end - first}, range);
      for (std::size_t i = 0; i < near.size(); ++i) {
        const std::uint32_t begin = near[i].begin;
        while (i + 1 < near.size() && near[i + 1].begin == near[i].end) {
          ++i;
        }
        append_rows(range, begin - first, near[i].end - begin, out);
      }
      spans = spans.subspan(near.size());
    }
  }

  // How many of the first rows lie close together, and have elements that fit the cache.
  static std::size_t count_near(Spans spans) {
    constexpr std::uint32_t kLongGap = 256;
    constexpr std::uint32_t kMostElements = 8192;
    std::size_t count = 1;
    while (count < spans.size() && spans[count].begin - spans[count - 1].end <= kLongGap &&
           spans[count].end - spans[0].begin <= kMostElements) {
      ++count;
    }
    return count;
  }

  Buffer offsets_;  // of every row of the node, once they are needed
  bool has_added_up_ = false;
  Buffer spans_;
  Buffer positions_;
  std::unique_ptr<ColumnReader> elements_;
};

}  // namespace

std::unique_ptr<ColumnReader> open_list(const ReadPlan& plan, const Node& node,
                                        SegmentReader& segment) {
  return std::make_unique<ListReader>(plan, node, segment);
}

}  // namespace colstash::detail
