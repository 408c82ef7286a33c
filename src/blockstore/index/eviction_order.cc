#include "blockstore/index/eviction_order.h"

#include <utility>

namespace colstash::detail {
namespace {

// A put and the get that follows it are one use, although other threads' may come between.
constexpr std::uint64_t kRepeatWindow = 8;

}  // namespace

std::uint64_t EvictionOrder::record_write(EvictionNode& node, std::uint64_t now) const noexcept {
  const std::uint64_t previous = std::exchange(node.last_use, now);
  node.repeated = false;
  node.standing = unused_since(previous) != nullptr ? Standing::hot : Standing::on_trial;
  return previous;
}

std::uint64_t EvictionOrder::record_read(EvictionNode& node, std::uint64_t now,
                                         bool in_memory) const noexcept {
  const std::uint64_t previous = std::exchange(node.last_use, now);
  const bool repeat = previous != 0 && now - previous <= kRepeatWindow;
  const bool follows_repeat = std::exchange(node.repeated, repeat);
  if (repeat && !follows_repeat) {
    return 0;
  }
  node.standing =
      in_memory || unused_since(previous) != nullptr ? Standing::hot : Standing::on_trial;
  return previous;
}

void EvictionOrder::insert(EvictionNode& node) noexcept {
  List& list = list_of(node);
  node.older = list.newest;
  node.newer = nullptr;
  (list.newest != nullptr ? list.newest->newer : list.oldest) = &node;
  list.newest = &node;
}

void EvictionOrder::erase(EvictionNode& node) noexcept {
  List& list = list_of(node);
  (node.older != nullptr ? node.older->newer : list.oldest) = node.newer;
  (node.newer != nullptr ? node.newer->older : list.newest) = node.older;
  node.older = nullptr;
  node.newer = nullptr;
}

EvictionNode* EvictionOrder::unused_since(std::uint64_t time) const noexcept {
  for (const List& list : lists_) {
    if (list.oldest != nullptr && list.oldest->last_use < time) {
      return list.oldest;
    }
  }
  return nullptr;
}

std::uint64_t EvictionOrder::bytes_unused_since(std::uint64_t time,
                                                std::uint64_t enough) const noexcept {
  std::uint64_t total = 0;
  for (const List& list : lists_) {
    for (const EvictionNode* node = list.oldest;
         node != nullptr && node->last_use < time && total < enough; node = node->newer) {
      total += node->bytes;
    }
  }
  return total;
}

// A block with no claim on the others takes the place of the newest on trial. That is what keeps
// the rest in memory through a scan.
EvictionNode* EvictionOrder::victim(std::uint64_t previous_use) const noexcept {
  if (EvictionNode* stale = unused_since(previous_use)) {
    return stale;
  }
  const auto& [on_trial, partly_used, hot] = lists_;
  if (on_trial.newest != nullptr) {
    return on_trial.newest;
  }
  return partly_used.newest != nullptr ? partly_used.newest : hot.oldest;
}

}  // namespace colstash::detail
