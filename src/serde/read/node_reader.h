// The readers of each layout, and what they share.
#pragma once

#include <memory>
#include <optional>

#include "serde/read/column_reader.h"
#include "serde/read/null_mask.h"
#include "serde/read/segment_reader.h"

namespace colstash::detail {

/// Handles a node's nulls, and leaves its values to a subclass.
class NodeReader : public ColumnReader {
 public:
  void read(const Rows& rows, Column& out) final;
  bool match(const Predicate& predicate, std::uint8_t* out) override;

 protected:
  NodeReader(const Node& node, SegmentReader& segment);

  /// `values` are the positions in the stream of those `rows` that are not null. The validity of
  /// `out` is already filled.
  virtual void read_values(const Rows& rows, const Rows& values, Column& out) = 0;
  /// Writes 1 or 0 for each value of the stream, which is not empty.
  virtual bool match_values(const Predicate& /*predicate*/, std::uint8_t* /*out*/) { return false; }

  /// The node's stream of numbers, or null if it has none.
  std::shared_ptr<NumberDecoder> open_values(NumberType type) const;

  const Node& node() const { return node_; }
  SegmentReader& segment() const { return segment_; }
  Validity validity() { return nulls().validity(); }

 private:
  NullMask& nulls();

  Node node_;
  SegmentReader& segment_;
  std::optional<NullMask> nulls_;  // until it is needed, which for a sum is never
};

/// The reader of a record's field or a union's alternative, which the chunk may lack.
std::unique_ptr<ColumnReader> open_child(const ReadPlan& child, SegmentNodes::Children& nodes,
                                         SegmentReader& segment);

std::unique_ptr<ColumnReader> open_fixed(const ReadPlan& plan, const Node& node,
                                         SegmentReader& segment);
/// Reads wide decimals straight into 64 bits. Null unless the plan and their encoding allow that.
std::unique_ptr<ColumnReader> open_as_decimal64(const ReadPlan& plan, const Node& node,
                                                SegmentReader& segment);
std::unique_ptr<ColumnReader> open_bytes(const Node& node, SegmentReader& segment);
std::unique_ptr<ColumnReader> open_dictionary(const ReadPlan& plan, const Node& node,
                                              SegmentReader& segment);
std::unique_ptr<ColumnReader> open_coded(const ReadPlan& plan, const Node& node,
                                         SegmentReader& segment);
std::unique_ptr<ColumnReader> open_converting(const ReadPlan& plan, const Node& node,
                                              SegmentReader& segment);
std::unique_ptr<ColumnReader> open_list(const ReadPlan& plan, const Node& node,
                                        SegmentReader& segment);
std::unique_ptr<ColumnReader> open_record(const ReadPlan& plan, const Node& node,
                                          SegmentReader& segment);
/// Makes the rows of a field null where those of its record are.
std::unique_ptr<ColumnReader> open_field_of(const Node& record, std::unique_ptr<ColumnReader> field,
                                            SegmentReader& segment);
std::unique_ptr<ColumnReader> open_alternatives(const ReadPlan& plan, const Node& node,
                                                SegmentReader& segment);

}  // namespace colstash::detail
