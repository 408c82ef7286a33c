// Reads a union, whose tags say which alternative each row is in.
#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "serde/column/union_positions.h"
#include "serde/read/node_reader.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

class AlternativesReader final : public NodeReader {
 public:
  AlternativesReader(const ReadPlan& plan, const Node& node, SegmentReader& segment)
      : NodeReader(node, segment),
        tags_(segment.scratch()),
        positions_(segment.scratch()),
        selected_(segment.scratch()) {
    SegmentNodes::Children children(segment.nodes(), node);
    std::vector<Node> nodes;
    for (std::size_t i = 0; i < children.size(); ++i) {
      nodes.push_back(children.at(i));
    }
    wanted_ = wanted_tags(plan, nodes);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      same_order_ = same_order_ && (wanted_[i] == i || nodes[i].rows == 0);
    }
    if (segment.untrusted()) {
      check_tags(count_tags(decode_tags()), nodes);
    }
    for (const ReadPlan& child : plan.children) {
      const bool bare = child.source < nodes.size() && nodes[child.source].is_bare();
      alternatives_.push_back(bare ? open_absent_column() : open_child(child, children, segment));
      if (!bare && child.source < nodes.size() && child.wanted->type != Type::null) {
        with_values_.push_back(alternatives_.back().get());
      }
    }
  }

  // The nulls are in the alternatives.
  bool match(const Predicate& /*predicate*/, std::uint8_t* /*out*/) override { return false; }

  // A sum has no order, so it needs no tags.
  bool add_to(NumberSum& sum, std::uint64_t& values) override {
    NumberSum new_sum = sum;
    std::uint64_t new_values = values;
    for (ColumnReader* alternative : with_values_) {
      if (!alternative->add_to(new_sum, new_values)) {
        return false;
      }
    }
    sum = new_sum;
    values = new_values;
    return true;
  }

 private:
  using TagMap = std::array<std::uint8_t, limits::kAlternatives>;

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

  // As they are stored, until prepare_tags().
  std::span<std::uint8_t> decode_tags() {
    if (tags_.empty() && node().rows != 0) {
      open_values(kUint8)->read(0, node().rows, tags_.renew<std::uint8_t>(node().rows));
    }
    return {tags_.data<std::uint8_t>(), tags_.size()};
  }

  void prepare_tags() {
    const std::span<std::uint8_t> tags = decode_tags();
    if (!std::exchange(same_order_, true)) {
      std::ranges::transform(tags, tags.begin(), [&](std::uint8_t tag) { return wanted_[tag]; });
    }
  }

  static void check_tags(const TagCounts& counts, const std::vector<Node>& nodes) {
    for (std::size_t tag = nodes.size(); tag < counts.size(); ++tag) {
      require_sound(counts[tag] == 0, "a tag names no alternative");
    }
    for (std::size_t tag = 0; tag < nodes.size(); ++tag) {
      require_sound(counts[tag] == nodes[tag].rows, "the tags of a union disagree with its rows");
    }
  }

  void read_values(const Rows& rows, const Rows& /*values*/, Column& out) override {
    prepare_tags();
    if (rows.is_range() && !rows.empty()) {
      read_range(rows[0], rows.size(), out);
    } else {
      read_list(rows, out);
    }
  }

  void read_range(std::size_t begin, std::size_t count, Column& out) {
    const std::span<const std::uint8_t> tags = tags_.view<std::uint8_t>();
    std::memcpy(buffers_of(out).values.renew(count), &tags[begin], count);
    const TagCounts counts = find_union_positions(
        tags.subspan(begin, count), buffers_of(out).offsets.renew<std::uint32_t>(count));
    move_to(begin);
    for (std::size_t tag = 0; tag < alternatives_.size(); ++tag) {
      alternatives_[tag]->read({passed_[tag], counts[tag]}, out.child(tag));
    }
    pass(count, counts);
  }

  void move_to(std::size_t row) {
    if (row < next_row_) {
      next_row_ = 0;
      passed_ = {};
    }
    if (row > next_row_) {
      const std::size_t count = row - next_row_;
      pass(count, count_tags(tags_.view<std::uint8_t>().subspan(next_row_, count)));
    }
  }

  void pass(std::size_t rows, const TagCounts& counts) {
    next_row_ += rows;
    for (std::size_t tag = 0; tag < alternatives_.size(); ++tag) {
      passed_[tag] += counts[tag];
    }
  }

  void read_list(const Rows& rows, Column& out) {
    if (positions_.empty() && !rows.empty()) {
      find_union_positions(tags_.view<std::uint8_t>(),
                           positions_.renew<std::uint32_t>(node().rows));
    }
    auto* tags = buffers_of(out).values.renew<std::uint8_t>(rows.size());
    auto* offsets = buffers_of(out).offsets.renew<std::uint32_t>(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      tags[i] = tags_.data<std::uint8_t>()[rows[i]];
    }
    const TagCounts counts = find_union_positions({tags, rows.size()}, offsets);

    // Group the rows' positions by alternative.
    TagCounts starts;
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), std::uint32_t{0});
    auto* selected = selected_.renew<std::uint32_t>(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      selected[starts[tags[i]] + offsets[i]] = positions_.data<std::uint32_t>()[rows[i]];
    }
    for (std::size_t tag = 0; tag < alternatives_.size(); ++tag) {
      alternatives_[tag]->read(Rows(Positions(selected + starts[tag], counts[tag])),
                               out.child(tag));
    }
  }

  TagMap wanted_{};
  bool same_order_ = true;  // whether the tags are those of the wanted alternatives
  Buffer tags_;             // of every row of the node, once they are needed
  Buffer positions_;  // of every row within its alternative, once a list of rows has been read
  Buffer selected_;
  std::vector<std::unique_ptr<ColumnReader>> alternatives_;
  std::vector<ColumnReader*> with_values_;  // those of them that may have any
  std::size_t next_row_ = 0;                // where the last range ended
  TagCounts passed_{};                      // of the rows before it
};

}  // namespace

std::unique_ptr<ColumnReader> open_alternatives(const ReadPlan& plan, const Node& node,
                                                SegmentReader& segment) {
  return std::make_unique<AlternativesReader>(plan, node, segment);
}

}  // namespace colstash::detail
