// The shared values that one stream may name, read as they are wanted.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "serde/read/shared_value_cache.h"

namespace colstash::detail {

struct ReadContext;

/// The values of the segments that a stream lists, numbered from 1. It holds the segments that the
/// pass's cache has, and of the others only the values that are wanted.
class SharedList {
 public:
  /// Reads the ids that begin the payload. The context must outlive it.
  SharedList(ByteReader& payload, ReadContext& context);

  /// The code after the last.
  std::uint32_t end() const { return end_; }

  /// Makes at() work for these codes, in place of any others. Those from end() on are ignored.
  /// Values that come to more than `most_bytes` are corrupt.
  void fetch(std::span<const std::uint32_t> codes, std::uint64_t most_bytes);
  std::string_view at(std::uint32_t code);

  /// Whether it has opened as many segments as fetching everything would.
  bool has_gone_round() const { return openings_ >= segments_.size(); }

 private:
  struct Segment {
    std::uint64_t id;
    std::uint32_t first;              ///< The code of its first value.
    SharedValueCache::Pointer whole;  ///< If null, the rest has what was fetched.
    Buffer positions;
    strings::StringList fetched;
  };

  Segment& segment_of(std::uint32_t code);
  void fetch_from(Segment& segment);

  ReadContext& context_;
  SharedValueCache& cache_;
  std::vector<Segment> segments_;
  std::uint32_t end_ = 1;
  std::size_t openings_ = 0;
};

}  // namespace colstash::detail
