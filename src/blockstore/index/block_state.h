// The states of a block, and the moves between them. docs/architecture.md draws them.
#pragma once

#include <cstdint>

namespace colstash::detail {

enum class BlockState : std::uint8_t {
  absent,     ///< Not stored yet, or dropped. Its row count and its last use are remembered.
  in_memory,  ///< The one state in which it can be evicted whole.
  spilling,   ///< In memory, while a thread writes it to disk.
  on_disk,    ///< Some of its columns may be in memory too.
  promoting,  ///< On disk, while a reader copies it to memory.
  passing,    ///< A memory_only block that did not fit: on disk until its last pin ends.
  orphaned,   ///< No longer its dataset's, but kept where it was until it has been saved.
  removed,
};

enum class Move : std::uint8_t {
  store_in_memory,
  store_on_disk,
  store_in_passing,
  begin_spill,
  stay_in_memory,
  leave_memory,
  begin_promotion,
  stay_on_disk,
  enter_memory,
  drop,
  orphan,
  remove,
};

/// The state that the move leads to. Making it from `state` must be allowed.
BlockState after(BlockState state, Move move) noexcept;

}  // namespace colstash::detail
