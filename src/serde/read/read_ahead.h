// Keeps a block's file busy with the chunks that come next, while the present one is decoded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "serde/block/segment_loader.h"

namespace colstash::detail {

/// It looks further ahead as more is read, so a reader that stops early wastes little.
class ReadAhead {
 public:
  /// Gives the parts of a chunk that are sure to be read.
  using PartsOf = std::function<std::vector<Part>(std::size_t chunk)>;

  /// Call it as each chunk is begun.
  void look_past(std::size_t chunk, std::size_t end, const PartsOf& parts_of,
                 SegmentLoader& loader);

 private:
  std::size_t next_ = 0;             // the first chunk that has not been asked for
  std::deque<std::uint64_t> asked_;  // the bytes of each chunk before that and past the present one
  std::uint64_t ahead_ = 0;          // their sum
  std::uint64_t window_ = std::uint64_t{256} << 10;
};

}  // namespace colstash::detail
