// Reads lists, whose lengths say which elements each row has.
#include <algorithm>
#include <numeric>

#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/reduce_kernels.h"
#include "serde/read/node_reader.h"

namespace colstash::detail {
namespace {

// Above this many elements, copying a list costs less than finding each element.
constexpr std::size_t kLongList = 12;

class ListReader final : public NodeReader {
 public:
  ListReader(const ReadPlan& plan, const Node& node, SegmentReader& segment)
      : NodeReader(node, segment), offsets_(segment.scratch()), positions_(segment.scratch()) {
    const Node elements = SegmentNodes::Children(segment.nodes(), node).at(0);
    decode_offsets(elements.rows);
    elements_ = open_column(plan.children[0], elements, segment);
  }

 private:
  void decode_offsets(std::size_t elements) {
    auto* offsets = offsets_.renew<std::uint32_t>(node().rows + 1);
    const std::size_t valid = node().valid_rows();
    if (valid != 0) {
      open_values(kUint32)->read(0, valid, offsets + 1);
    }
    offsets[0] = 0;
    if (segment().untrusted()) {
      require_sound(numbers::reduce_kernels(kUint32.width).sum(offsets + 1, valid, 0) == elements,
                    "the lengths of lists do not add up to their elements");
    }
    numbers::map_kernels(kUint32.width).accumulate(offsets + 1, valid, 0);
    spread_ends(offsets + 1, validity(), valid);
  }

  void read_values(const Rows& rows, const Rows& /*values*/, Column& out) override {
    const auto* stored = offsets_.data<std::uint32_t>();
    auto* offsets = buffers_of(out).offsets.renew<std::uint32_t>(rows.size() + 1);
    if (rows.is_range()) {
      const std::uint32_t* range = stored + rows[0];
      const std::uint32_t first = range[0];
      std::transform(range, range + rows.size() + 1, offsets,
                     [first](std::uint32_t offset) { return offset - first; });
      elements_->read({first, offsets[rows.size()]}, out.child(0));
      return;
    }
    offsets[0] = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      offsets[i + 1] = offsets[i] + (stored[rows[i] + 1] - stored[rows[i]]);
    }
    const std::size_t elements = offsets[rows.size()];
    if (out.child(0).layout() == Layout::fixed && elements > kLongList * rows.size()) {
      copy_elements(rows.list(), elements, out.child(0));
    } else {
      gather_elements(rows.list(), elements, out.child(0));
    }
  }

  std::uint32_t begin_of(std::uint32_t row) const { return offsets_.data<std::uint32_t>()[row]; }
  std::uint32_t end_of(std::uint32_t row) const { return begin_of(row + 1); }

  void gather_elements(Positions rows, std::size_t elements, Column& out) {
    auto* next = positions_.renew<std::uint32_t>(elements);
    for (const std::uint32_t row : rows) {
      const std::uint32_t length = end_of(row) - begin_of(row);
      std::iota(next, next + length, begin_of(row));
      next += length;
    }
    elements_->read(Rows(positions_.view<std::uint32_t>()), out);
  }

  // Decodes the elements of nearby rows as one range, and copies each run of rows out of it.
  void copy_elements(Positions rows, std::size_t elements, Column& out) {
    make_empty(out);
    buffers_of(out).values.reserve(elements * value_width(out.field()));
    Column range = make_column(out.field(), segment().scratch());
    while (!rows.empty()) {
      const Positions near = rows.first(count_near(rows));
      const std::uint32_t first = begin_of(near.front());
      segment().read_into_scratch(*elements_, {first, end_of(near.back()) - first}, range);
      for (std::size_t i = 0; i < near.size(); ++i) {
        const std::uint32_t begin = begin_of(near[i]);
        while (i + 1 < near.size() && near[i + 1] == near[i] + 1) {
          ++i;
        }
        append_rows(range, begin - first, end_of(near[i]) - begin, out);
      }
      rows = rows.subspan(near.size());
    }
  }

  // How many of the first rows lie close together, and have elements that fit the cache.
  std::size_t count_near(Positions rows) const {
    constexpr std::uint32_t kLongGap = 256;
    constexpr std::uint32_t kMostElements = 8192;
    std::size_t count = 1;
    while (count < rows.size() && begin_of(rows[count]) - end_of(rows[count - 1]) <= kLongGap &&
           end_of(rows[count]) - begin_of(rows[0]) <= kMostElements) {
      ++count;
    }
    return count;
  }

  Buffer offsets_;  // of every row of the node
  Buffer positions_;
  std::unique_ptr<ColumnReader> elements_;
};

}  // namespace

std::unique_ptr<ColumnReader> open_list(const ReadPlan& plan, const Node& node,
                                        SegmentReader& segment) {
  return std::make_unique<ListReader>(plan, node, segment);
}

}  // namespace colstash::detail
