// Reads a record, which is the rows of each of its fields.
#include <utility>

#include "serde/predict/shared_sources.h"
#include "serde/read/node_reader.h"

namespace colstash::detail {
namespace {

class RecordReader final : public NodeReader {
 public:
  RecordReader(const ReadPlan& plan, const Node& node, SegmentReader& segment)
      : NodeReader(node, segment),
        plan_(plan),
        nodes_(segment.nodes(), node),
        fields_(plan.children.size()) {}

  void read_last(const Rows& rows, Column& out) override {
    is_last_ = true;
    read(rows, out);
  }

 private:
  // A field that has been read for good is closed at once, so that the next finds its scratch in
  // the cache.
  void read_values(const Rows& rows, const Rows& /*values*/, Column& out) override {
    if (!std::exchange(has_read_, true)) {
      share_sources();
    }
    sources_.forget();
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (!fields_[i]) {
        fields_[i] = open_child(plan_.children[i], nodes_, segment());
      }
      fields_[i]->read(rows, out.child(i));
      if (is_last_ || (rows.size() == node().rows && !rows.empty())) {
        fields_[i].reset();
      }
    }
  }

  void share_sources() {
    const std::optional<Outline>& outline = node().outline;
    if (!outline || fields_.size() < 2) {
      return;
    }
    const std::vector<Field>& stored = node().field->children;
    for (const ReadPlan& field : plan_.children) {
      if (field.step == ReadPlan::Step::absent || field.source >= outline->child_count()) {
        continue;
      }
      for (const std::size_t source : outline->child(field.source).sources()) {
        require_sound(source < stored.size(),
                      "a column is predicted from one that its record lacks");
        sources_.add(stored[source]);
      }
    }
    if (!sources_.empty()) {
      nodes_.share(sources_);
    }
  }

  const ReadPlan& plan_;
  SegmentNodes::Children nodes_;
  predict::SharedSources sources_;
  std::vector<std::unique_ptr<ColumnReader>> fields_;  // null until they are read
  bool has_read_ = false;
  bool is_last_ = false;
};

}  // namespace

std::unique_ptr<ColumnReader> open_record(const ReadPlan& plan, const Node& node,
                                          SegmentReader& segment) {
  return std::make_unique<RecordReader>(plan, node, segment);
}

}  // namespace colstash::detail
