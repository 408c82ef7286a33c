// How large the chunks of a block should be, and how much memory it takes to encode one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "colstash/block_writer.h"
#include "colstash/column.h"
#include "colstash/memory.h"
#include "colstash/schema.h"

namespace colstash::detail {

/// Sizes are in bytes, before encoding.
class ChunkSizing {
 public:
  static constexpr std::uint64_t kLargest = std::uint64_t{256} << 20;

  /// Throws ErrorCode::invalid_argument if the limits are out of range.
  ChunkSizing(const Schema& schema, ChunkLimits limits);

  std::size_t most_rows() const { return limits_.rows; }
  /// The least that is worth a chunk, when memory is short.
  std::uint64_t smallest() const;
  /// The size to aim for. A budget's limit may change between calls.
  std::uint64_t target(const Memory& memory) const;
  /// What the schema's width alone asks for, if that is to be had under a memory limit.
  std::uint64_t for_width(std::uint64_t limit) const;
  /// After a chunk that hardly shrank, the next is small enough to stay in the processor's cache
  /// while it is copied and checksummed.
  void adapt(std::uint64_t staged, std::uint64_t encoded);

 private:
  ChunkLimits limits_;
  std::uint64_t fields_;
  bool shrinks_ = true;
};

/// About how many bytes of output and scratch it takes to encode the `rows` in `staged`.
std::uint64_t scratch_to_encode(const Column& staged, std::size_t rows);

}  // namespace colstash::detail
