// What the eviction policy knows of a block. Its times are on a clock that ticks at each use.
#pragma once

#include <cstdint>

namespace colstash::detail {

enum class Standing : std::uint8_t {
  on_trial,
  partly_used,  ///< It has been read since its last use, but too little of it to count as another.
  hot,          ///< It has been used again while in memory.
};

/// It is kept while the block is on disk, or has been dropped. It must not change while the node is
/// in an order.
struct EvictionNode {
  EvictionNode* older = nullptr;
  EvictionNode* newer = nullptr;
  std::uint64_t bytes = 0;         ///< In memory.
  std::uint64_t last_use = 0;      ///< 0 means never.
  std::uint32_t span = 0;          ///< From the first to the last of `uses`.
  std::uint32_t compute_cost = 0;  ///< Nanoseconds for each KiB, or 0 if it was never computed.
  std::uint8_t uses = 0;           ///< Those that are remembered.
  std::uint8_t uneven = 0;         ///< How many more even gaps it takes to count as part of a loop.
  std::uint8_t list = 0;           ///< The one that EvictionOrder has it in, or last had.
  Standing standing = Standing::on_trial;
  bool repeated = false;      ///< Its last use came right after the one before.
  bool used_in_part = false;  ///< Its last use was only of the columns that are in memory.
  bool in_long_pass = false;  ///< Its last use was by a pass that may not fit in memory.
  bool recomputed = false;    ///< Once evicted, it would be computed and not read from disk.
};

}  // namespace colstash::detail
