// A filter, applied to one chunk.
#pragma once

#include <cstddef>
#include <vector>

#include "serde/read/filter_plan.h"
#include "serde/read/segment_reader.h"

namespace colstash::detail {

/// The part of a FilterNode that a chunk's bounds do not settle.
struct OpenNode {
  const FilterNode* node = nullptr;
  std::vector<OpenNode> children{};
};

class ChunkFilter {
 public:
  /// Reads only the outline. `root` must outlive it.
  ChunkFilter(const FilterNode& root, const Outline& outline, std::size_t rows);

  Matches matches() const { return matches_; }

  // These are for Matches::some.

  /// That of the column which select() is sure to read. It reads another only if the answer for
  /// some row then depends on it.
  const ReadPlan& first_plan() const;
  /// The rows that pass, which may be listed in `positions`.
  Rows select(SegmentReader& segment, Buffer& positions) const;

 private:
  std::size_t rows_;
  OpenNode open_;
  Matches matches_;
};

}  // namespace colstash::detail
