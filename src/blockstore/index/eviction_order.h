// The eviction policy. A block is worth how often it is used, times what a byte of it costs to get
// back, and the block of least worth goes first. Three things amend that:
//
// - The blocks that were used last are in a window, and go only to save far dearer ones. WindowSize
//   sizes it so that the policy does about as well as LRU where LRU does well.
// - The newest block on trial is judged without the use that brought it in. So a loop over more
//   than fits passes through one place, and keeps a stable part in memory.
// - A block that is overdue loses the credit of its past uses, so a dead working set gives way.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>

#include "blockstore/index/appraisal.h"
#include "blockstore/index/eviction_node.h"
#include "blockstore/index/return_costs.h"
#include "blockstore/index/window_size.h"

namespace colstash::detail {

/// The blocks in memory that could be evicted. They lie in lists of like worth, each in order of
/// use, and only the ends of those are compared. So every operation but bytes_outbid() takes
/// constant time, or logarithmic for those that are partly used. Not synchronised.
class EvictionOrder {
 public:
  enum class By : std::uint8_t {
    worth,
    last_use,  ///< However often a block was used before that.
  };

  struct Use {
    std::uint64_t now = 0;
    std::uint64_t bytes = 0;  ///< That the block takes in memory, or would.
    bool is_write = false;
    bool in_memory = false;  ///< Whether it was there before this use.
    bool in_long_pass = false;
  };

  struct Search {
    std::uint64_t now = 0;
    Bid bid{};
    bool only_outbid = false;  ///< Only what is worth less than a block on disk with that past.
    bool skips_passed_over = false;  ///< Until no other is left.
  };

  /// `costs` must outlive it.
  EvictionOrder(By by, const ReturnCosts& costs) : by_(by), costs_(costs) {}

  /// Records a write or a read of a node that is not in the order, and returns its past.
  Bid record_use(EvictionNode& node, const Use& use) noexcept;

  void insert(EvictionNode& node, std::uint64_t now) noexcept;
  void erase(EvictionNode& node) noexcept;
  /// Sets aside a node in the order that cannot go now, so that searches do not keep meeting it.
  void pass_over(EvictionNode& node) noexcept;

  /// What should make way; null if nothing may.
  EvictionNode* victim(const Search& search) noexcept;
  /// The bytes that a search for `only_outbid` nodes could free, counted no further than `enough`.
  std::uint64_t bytes_outbid(const Search& search, std::uint64_t enough) noexcept;

 private:
  /// Each has kLists lists: by cost in the window, and by worth for those that have left it.
  enum Rack : std::uint8_t { kWindow, kOnTrial, kHot, kPassedOver, kRacks };
  static constexpr std::size_t kLists = 64;

  struct List {
    EvictionNode* oldest = nullptr;
    EvictionNode* newest = nullptr;
  };

  struct ByLastUse {
    bool operator()(const EvictionNode* one, const EvictionNode* other) const noexcept {
      return one->last_use != other->last_use ? one->last_use < other->last_use
                                              : std::less()(one, other);
    }
  };

  static bool in_window(const EvictionNode& node) noexcept {
    return node.standing != Standing::partly_used && node.list / kLists == kWindow;
  }

  void count_use(EvictionNode& node, std::uint64_t gap) const noexcept;
  std::uint64_t presumed_gap(std::uint64_t now) const noexcept;
  Appraisal appraise(const Search& search) const noexcept;
  std::size_t cost_class(const EvictionNode& node) const noexcept;
  void trim_window(std::uint64_t now) noexcept;
  void file_by_worth(EvictionNode& node, std::uint64_t now) noexcept;
  void link(EvictionNode& node, Rack rack, std::size_t number) noexcept;
  void unlink(EvictionNode& node) noexcept;
  /// Calls `visit` with each list of the rack that is not empty.
  template <class Visit>
  void for_each_list(Rack rack, const Visit& visit) const noexcept;

  const By by_;
  const ReturnCosts& costs_;
  WindowSize window_;
  std::array<List, kRacks * kLists> lists_{};
  std::array<std::uint64_t, kRacks> occupied_{};  // a bit for each list
  /// These come back with no new use, so they cannot simply join the end of a list.
  std::set<EvictionNode*, ByLastUse> partly_used_;
  std::uint64_t bytes_ = 0;
  std::uint64_t window_bytes_ = 0;
};

}  // namespace colstash::detail
