// Readers of the layouts that have child nodes: records, lists and unions.
#include <algorithm>
#include <array>
#include <numeric>

#include "serde/read/node_reader.h"
#include "serde/types.h"

namespace colstash::detail {
namespace {

using Readers = std::vector<std::unique_ptr<ColumnReader>>;

Readers open_children(const ReadPlan& plan, const std::vector<Node>& nodes,
                      SegmentReader& segment) {
  Readers readers;
  readers.reserve(plan.children.size());
  for (const ReadPlan& child : plan.children) {
    const bool stored = child.step != ReadPlan::Step::absent && child.source < nodes.size();
    readers.push_back(stored ? open_column(child, nodes[child.source], segment)
                             : open_absent_column());
  }
  return readers;
}

class RecordReader final : public NodeReader {
 public:
  RecordReader(const ReadPlan& plan, const Node& node, SegmentReader& segment)
      : NodeReader(node, segment),
        fields_(open_children(plan, node.read_children(*plan.stored), segment)) {}

 private:
  void read_values(const Rows& rows, const Rows& /*values*/, Column& out) override {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      fields_[i]->read(rows, out.child(i));
    }
  }

  Readers fields_;
};

class ListReader final : public NodeReader {
 public:
  ListReader(const ReadPlan& plan, const Node& node, SegmentReader& segment)
      : NodeReader(node, segment), offsets_(segment.scratch()), positions_(segment.scratch()) {
    const Node elements = node.read_child(*plan.stored, 0);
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
    std::uint64_t total = 0;
    for (std::size_t i = 1; i <= valid; ++i) {
      total += offsets[i];
      offsets[i] = static_cast<std::uint32_t>(total);
    }
    require_sound(total == elements, "the lengths of lists do not add up to their elements");
    spread_ends(offsets + 1, validity(), valid);
  }

  void read_values(const Rows& rows, const Rows& /*values*/, Column& out) override {
    const auto* stored = offsets_.data<std::uint32_t>();
    auto* offsets = out.buffers().offsets.renew<std::uint32_t>(rows.size() + 1);
    if (rows.is_range()) {
      const std::uint32_t* range = stored + rows[0];
      const std::uint32_t first = range[0];
      std::transform(range, range + rows.size() + 1, offsets,
                     [first](std::uint32_t offset) { return offset - first; });
      elements_->read({first, offsets[rows.size()]}, out.child(0));
      return;
    }
    offsets[0] = 0;
    positions_.clear();
    for (const std::uint32_t row : rows.list()) {
      const std::uint32_t length = stored[row + 1] - stored[row];
      auto* positions = positions_.extend<std::uint32_t>(length);
      std::iota(positions, positions + length, stored[row]);
      offsets[1] = offsets[0] + length;
      ++offsets;
    }
    elements_->read(Rows(positions_.view<std::uint32_t>()), out.child(0));
  }

  Buffer offsets_;  // of every row of the node
  Buffer positions_;
  std::unique_ptr<ColumnReader> elements_;
};

class AlternativesReader final : public NodeReader {
 public:
  AlternativesReader(const ReadPlan& plan, const Node& node, SegmentReader& segment)
      : NodeReader(node, segment),
        tags_(segment.scratch()),
        positions_(segment.scratch()),
        selected_(segment.scratch()) {
    const std::vector<Node> nodes = node.read_children(*plan.stored);
    decode_tags(nodes, wanted_tags(plan, nodes));
    alternatives_ = open_children(plan, nodes, segment);
  }

  // The nulls are in the alternatives.
  bool match(const Predicate& /*predicate*/, std::uint8_t* /*out*/) override { return false; }

 private:
  using TagMap = std::array<std::uint8_t, limits::kAlternatives>;
  using Counts = std::array<std::uint32_t, limits::kAlternatives>;

  static TagMap wanted_tags(const ReadPlan& plan, const std::vector<Node>& nodes) {
    constexpr std::uint8_t kUnwanted = 0xFF;
    TagMap tags;
    tags.fill(kUnwanted);
    for (std::size_t i = 0; i < plan.children.size(); ++i) {
      if (plan.children[i].stored != nullptr) {
        tags[plan.children[i].source] = static_cast<std::uint8_t>(i);
      }
    }
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (tags[i] == kUnwanted && nodes[i].rows != 0) {
        fail(ErrorCode::type_mismatch, "field '", plan.stored->name, "' holds a ",
             brief_type_text(plan.stored->children[i]), ", which is no alternative of ",
             brief_type_text(*plan.wanted));
      }
    }
    return tags;
  }

  void decode_tags(const std::vector<Node>& nodes, const TagMap& wanted) {
    const std::size_t rows = node().rows;
    auto* tags = tags_.renew<std::uint8_t>(rows);
    auto* positions = positions_.renew<std::uint32_t>(rows);
    if (rows != 0) {
      open_values(kUint8)->read(0, rows, tags);
    }
    Counts counts{};
    for (std::size_t row = 0; row < rows; ++row) {
      require_sound(tags[row] < nodes.size(), "a tag names no alternative");
      positions[row] = counts[tags[row]]++;
      tags[row] = wanted[tags[row]];
    }
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      require_sound(counts[i] == nodes[i].rows, "the tags of a union disagree with its rows");
    }
  }

  void read_values(const Rows& rows, const Rows& /*values*/, Column& out) override {
    auto* tags = out.buffers().values.renew<std::uint8_t>(rows.size());
    auto* offsets = out.buffers().offsets.renew<std::uint32_t>(rows.size());
    Counts counts{};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      tags[i] = tags_.data<std::uint8_t>()[rows[i]];
      offsets[i] = counts[tags[i]]++;
    }

    // Group the rows' positions by alternative.
    Counts starts;
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), std::uint32_t{0});
    auto* selected = selected_.renew<std::uint32_t>(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      selected[starts[tags[i]] + offsets[i]] = positions_.data<std::uint32_t>()[rows[i]];
    }
    for (std::size_t tag = 0; tag < alternatives_.size(); ++tag) {
      const Positions positions(selected + starts[tag], counts[tag]);
      const bool contiguous = rows.is_range() && !positions.empty();
      alternatives_[tag]->read(contiguous ? Rows(positions[0], positions.size()) : Rows(positions),
                               out.child(tag));
    }
  }

  Buffer tags_;       // of every row of the node, in the order of the wanted alternatives
  Buffer positions_;  // of every row, within its alternative
  Buffer selected_;
  Readers alternatives_;
};

}  // namespace

std::unique_ptr<ColumnReader> open_record(const ReadPlan& plan, const Node& node,
                                          SegmentReader& segment) {
  return std::make_unique<RecordReader>(plan, node, segment);
}

std::unique_ptr<ColumnReader> open_list(const ReadPlan& plan, const Node& node,
                                        SegmentReader& segment) {
  return std::make_unique<ListReader>(plan, node, segment);
}

std::unique_ptr<ColumnReader> open_alternatives(const ReadPlan& plan, const Node& node,
                                                SegmentReader& segment) {
  return std::make_unique<AlternativesReader>(plan, node, segment);
}

}  // namespace colstash::detail
