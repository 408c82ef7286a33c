#include "serde/read/node_reader.h"

#include "serde/column/column_filling.h"

namespace colstash::detail {

NodeReader::NodeReader(const Node& node, SegmentReader& segment) : node_(node), segment_(segment) {
  if (segment.untrusted()) {
    nulls();  // decoding it checks it
  }
}

NullMask& NodeReader::nulls() {
  if (!nulls_) {
    nulls_.emplace(node_, segment_.decode_options());
  }
  return *nulls_;
}

void NodeReader::read(const Rows& rows, Column& out) {
  buffers_of(out).lent = nullptr;
  read_values(rows, nulls().select(rows, buffers_of(out).validity), out);
  set_size(out, rows.size());
}

bool NodeReader::match(const Predicate& predicate, std::uint8_t* out) {
  if (predicate.tests_nulls()) {
    predicate.match_nulls(validity(), {out, node_.rows});
    return true;
  }
  if (node_.valid_rows() != 0 && !match_values(predicate, out)) {
    return false;
  }
  if (node_.nulls != 0) {
    spread_values(out, 1, validity(), node_.valid_rows());
  }
  if (predicate.matches_null()) {
    predicate.settle_nulls(validity(), out);
  }
  return true;
}

std::shared_ptr<NumberDecoder> NodeReader::open_values(NumberType type) const {
  return node_.valid_rows() == 0 ? nullptr : segment_.numbers_of(node_, type);
}

std::unique_ptr<ColumnReader> open_child(const ReadPlan& child, SegmentNodes::Children& nodes,
                                         SegmentReader& segment) {
  const bool stored = child.step != ReadPlan::Step::absent && child.source < nodes.size();
  return stored ? open_column(child, nodes.at(child.source), segment) : open_absent_column();
}

}  // namespace colstash::detail
