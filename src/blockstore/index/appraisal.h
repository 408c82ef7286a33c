// What blocks are worth at one moment, to one search for room.
#pragma once

#include <cstdint>

#include "blockstore/index/eviction_node.h"
#include "blockstore/index/return_costs.h"

namespace colstash::detail {

/// The past of whatever wants room, before the use that it wants it for.
struct Bid {
  std::uint64_t previous_use = 0;  ///< Or 0, if there is none that says anything of its future.
  std::uint32_t span = 0;          ///< See EvictionNode.
  std::uint8_t uses = 0;           ///< If 0, it is judged by the time since `previous_use` alone.
  bool in_long_pass = false;
};

/// Cost times uses for each tick, in fixed point.
using Worth = __uint128_t;

struct Appraisal {
  const ReturnCosts& costs;
  std::uint64_t now = 0;
  /// Added to the time that a block's uses took, so that a few close ones prove little.
  std::uint64_t presumed_gap = 1;
  Bid bid{};
  bool counts_uses = true;  ///< Otherwise only a block's last use matters.
  /// Whether the window is so large that a block on disk is to come back just for being read.
  bool window_is_open = false;

  Worth worth(const EvictionNode& node) const noexcept;
  /// Without the use that brought it in.
  Worth worth_on_trial(const EvictionNode& node) const noexcept;
  /// As if it were used as often as it has lately been.
  Worth worth_in_window(const EvictionNode& node) const noexcept;
  /// Whether the node should make way for the bidder, which could stay on disk instead.
  bool is_outbid(const EvictionNode& node, bool in_window) const noexcept;
};

/// Whether one cost is above another by more than noise would explain.
constexpr bool is_far_dearer(std::uint64_t cost, std::uint64_t other) {
  return cost >= 3 * other;
}

}  // namespace colstash::detail
