// The nodes of one segment, each loaded and checked only if it is wanted.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "serde/block/segment_loader.h"
#include "serde/format/node.h"
#include "serde/read/read_plan.h"

namespace colstash::detail {

/// How much is checked of what is read, beyond the checksums of what comes from a file.
enum class Checks : std::uint8_t {
  none,
  what_is_read,
  everything,  ///< The whole of each segment, against its outline and its checksums.
};

/// A segment that has parts is read by its outline. Any other is loaded whole, and its nodes are
/// found by their sizes.
class SegmentNodes {
 public:
  class Children;

  /// The segment's root is a `stored`. A dictionary has no `outline`.
  SegmentNodes(const BlockData& data, SegmentLoader& loader, const SegmentEntry& entry,
               const Field& stored, std::optional<Outline> outline, Checks checks,
               Reservation* scratch);
  SegmentNodes(const SegmentNodes&) = delete;
  SegmentNodes& operator=(const SegmentNodes&) = delete;
  ~SegmentNodes();

  /// Loads all that the plan will ask for, in as few reads as it takes.
  void prepare(const ReadPlan& plan);
  Node root();
  /// Loads everything, for a reader that finds children by their sizes.
  Node whole_root();
  /// Whether the nodes lie in the block's own memory.
  bool in_place() const { return in_place_; }

 private:
  bool has_parts() const { return outline_ && outline_->part(); }
  void check_whole(const Node& root) const;
  void load(std::vector<Part> parts);
  Bytes bytes_of(const Part& part);
  Node node_at(const Outline& outline, const Field& stored);
  RecordFields* fields_of(const Node& record);

  const BlockData& data_;
  SegmentLoader& loader_;
  const SegmentEntry entry_;
  const Field& stored_;
  const std::optional<Outline> outline_;
  const Checks checks_;
  Reservation* scratch_;

  const std::byte* whole_;  // null until all of it is at hand
  bool in_place_;
  std::unordered_map<std::uint64_t, Bytes> loaded_;  // by offset
  std::vector<Buffer> buffers_;
  std::unordered_map<const Field*, std::unique_ptr<Children>> records_;

  std::unordered_set<const Field*> counted_;
  std::uint64_t used_bytes_ = 0;  // of those
  std::uint64_t decoded_bytes_ = 0;
};

/// Finds the children of one node, in any order.
class SegmentNodes::Children final : public RecordFields {
 public:
  Children(SegmentNodes& segment, const Node& parent);

  /// A union lacks the alternatives that were added after its chunk.
  std::size_t size() const override { return size_; }
  Node at(std::size_t index) override;

  /// Sets Node::sources in those that it finds from now on.
  void share(predict::SharedSources& sources) { sources_ = &sources; }

 private:
  Node find(std::size_t index);

  SegmentNodes& segment_;
  Node parent_;
  std::size_t size_;
  RecordFields* lasting_ = nullptr;  // the segment's own for this record, once a child needs it
  predict::SharedSources* sources_ = nullptr;
  ByteReader rest_;           // with no outline: those not yet stepped over,
  std::vector<Bytes> found_;  // and those that have been
};

}  // namespace colstash::detail
