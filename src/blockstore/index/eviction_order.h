// The eviction policy. Like LIRS, it judges a block by the time between its last two uses: a block
// displaces only those that have lain unused for longer than that. So a loop over more than fits
// keeps a stable part in memory, while a new working set displaces a dead one on its second pass.
#pragma once

#include <cstdint>
#include <functional>
#include <set>

namespace colstash::detail {

enum class Standing : std::uint8_t {
  on_trial,
  partly_used,  ///< It has been read since its last use, but too little of it to count as another.
  hot,          ///< It has proved to be reused.
};

/// What the policy knows of a block. It is kept while the block is on disk, or has been dropped.
struct EvictionNode {
  EvictionNode* older = nullptr;
  EvictionNode* newer = nullptr;
  std::uint64_t bytes = 0;     ///< In memory. Must not change while the node is in an order.
  std::uint64_t last_use = 0;  ///< On a clock that ticks at each use; 0 means never.
  Standing standing = Standing::on_trial;
  bool repeated = false;      ///< Its last use came right after the one before.
  bool used_in_part = false;  ///< Its last use was only of the columns that are in memory.
};

/// The blocks in memory that could be evicted. Every operation but bytes_unused_since() takes
/// constant time, or logarithmic for those that are partly used. Not synchronised.
class EvictionOrder {
 public:
  // These record a use of a node that is not in the order, and return the time of its previous
  // use, or 0 if that says nothing of its future.

  std::uint64_t record_write(EvictionNode& node, std::uint64_t now) const noexcept;
  std::uint64_t record_read(EvictionNode& node, std::uint64_t now, bool in_memory) const noexcept;

  /// Adds a node as the newest of its kind.
  void insert(EvictionNode& node) noexcept;
  void erase(EvictionNode& node) noexcept;

  /// A node that has not been used since `time`, or null.
  EvictionNode* unused_since(std::uint64_t time) const noexcept;
  /// The bytes of such nodes, counted no further than `enough`.
  std::uint64_t bytes_unused_since(std::uint64_t time, std::uint64_t enough) const noexcept;
  /// What should make way for a block that was last used at `previous_use`; null if empty.
  EvictionNode* victim(std::uint64_t previous_use) const noexcept;

 private:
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

  List& list_of(const EvictionNode& node) noexcept {
    return node.standing == Standing::hot ? hot_ : on_trial_;
  }

  List hot_;
  List on_trial_;
  /// These come back with no new use, so they cannot simply join the end of a list.
  std::set<EvictionNode*, ByLastUse> partly_used_;
};

}  // namespace colstash::detail
