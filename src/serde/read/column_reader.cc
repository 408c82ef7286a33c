// Picks the reader for a step of a plan, and has those of the steps that change a column's shape.
#include "serde/read/column_reader.h"

#include <algorithm>
#include <numeric>

#include "serde/column/column_filling.h"
#include "serde/column/column_rows.h"
#include "serde/read/node_reader.h"

namespace colstash::detail {
namespace {

using Step = ReadPlan::Step;

class AbsentReader final : public ColumnReader {
 public:
  void read(const Rows& rows, Column& out) override {
    make_empty(out);
    append_nulls(rows.size(), out);
  }
};

class LookUpReader final : public ColumnReader {
 public:
  LookUpReader(const ReadPlan& plan, const Node& node, SegmentReader& segment)
      : reader_(open_dictionary(plan, node, segment)),
        indices_(make_column(*plan.stored, segment.scratch())) {}

  void read(const Rows& rows, Column& out) override {
    reader_->read(rows, indices_);
    make_empty(out);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (indices_.is_null(row)) {
        append_nulls(1, out);
      } else {
        append_rows(*indices_.dictionary(), dictionary_index(indices_, row), 1, out);
      }
    }
  }

 private:
  std::unique_ptr<ColumnReader> reader_;
  Column indices_;
};

class IntoRecordReader final : public ColumnReader {
 public:
  IntoRecordReader(const ReadPlan& plan, const Node& node, SegmentReader& segment) {
    for (const ReadPlan& child : plan.children) {
      fields_.push_back(open_column(child, node, segment));
    }
  }

  void read(const Rows& rows, Column& out) override {
    buffers_of(out).validity.clear();
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      fields_[i]->read(rows, out.child(i));
    }
    set_size(out, rows.size());
  }

 private:
  std::vector<std::unique_ptr<ColumnReader>> fields_;
};

class IntoAlternativeReader final : public ColumnReader {
 public:
  IntoAlternativeReader(const ReadPlan& plan, const Node& node, SegmentReader& segment)
      : tag_(static_cast<std::uint8_t>(plan.index)),
        alternative_(open_column(plan.children[0], node, segment)) {}

  void read(const Rows& rows, Column& out) override {
    make_empty(out);
    std::fill_n(buffers_of(out).values.renew<std::uint8_t>(rows.size()), rows.size(), tag_);
    auto* positions = buffers_of(out).offsets.renew<std::uint32_t>(rows.size());
    std::iota(positions, positions + rows.size(), 0U);
    alternative_->read(rows, out.child(tag_));
    set_size(out, rows.size());
  }

 private:
  std::uint8_t tag_;
  std::unique_ptr<ColumnReader> alternative_;
};

std::unique_ptr<ColumnReader> open_as_stored(const ReadPlan& plan, const Node& node,
                                             SegmentReader& segment) {
  switch (layout_of(plan.stored->type)) {
    case Layout::fixed:
      return open_fixed(plan, node, segment);
    case Layout::bytes:
      return open_bytes(node, segment);
    case Layout::list:
      return open_list(plan, node, segment);
    case Layout::record:
      return open_record(plan, node, segment);
    case Layout::alternatives:
      return open_alternatives(plan, node, segment);
    case Layout::dictionary:
      return open_dictionary(plan, node, segment);
    default:
      return open_absent_column();
  }
}

}  // namespace

std::unique_ptr<ColumnReader> open_absent_column() {
  return std::make_unique<AbsentReader>();
}

std::unique_ptr<ColumnReader> open_column(const ReadPlan& plan, const Node& node,
                                          SegmentReader& segment) {
  switch (plan.step) {
    case Step::decode:
      return open_as_stored(plan, node, segment);
    case Step::convert:
      return open_converting(plan, node, segment);
    case Step::look_up:
      return std::make_unique<LookUpReader>(plan, node, segment);
    case Step::as_dictionary:
      return open_coded(plan, node, segment);
    case Step::into_record:
      return std::make_unique<IntoRecordReader>(plan, node, segment);
    case Step::into_alternative:
      return std::make_unique<IntoAlternativeReader>(plan, node, segment);
    case Step::only_child: {
      const Node child = SegmentNodes::Children(segment.nodes(), node).at(plan.children[0].source);
      require_sound(child.rows == node.rows, "a chunk's types disagree with the type table");
      std::unique_ptr<ColumnReader> reader = open_column(plan.children[0], child, segment);
      return node.nulls == 0 ? std::move(reader) : open_field_of(node, std::move(reader), segment);
    }
    default:
      return open_absent_column();
  }
}

}  // namespace colstash::detail
