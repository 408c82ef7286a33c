// Reads a record, which is the rows of each of its fields.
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

 private:
  // A field that is read whole is closed at once, so that the next finds its scratch in the cache.
  void read_values(const Rows& rows, const Rows& /*values*/, Column& out) override {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (!fields_[i]) {
        fields_[i] = open_child(plan_.children[i], nodes_, segment());
      }
      fields_[i]->read(rows, out.child(i));
      if (rows.size() == node().rows && !rows.empty()) {
        fields_[i].reset();
      }
    }
  }

  const ReadPlan& plan_;
  SegmentNodes::Children nodes_;
  std::vector<std::unique_ptr<ColumnReader>> fields_;  // null until they are read
};

}  // namespace

std::unique_ptr<ColumnReader> open_record(const ReadPlan& plan, const Node& node,
                                          SegmentReader& segment) {
  return std::make_unique<RecordReader>(plan, node, segment);
}

}  // namespace colstash::detail
