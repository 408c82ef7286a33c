#include "blockstore/index/eviction_order.h"

#include <initializer_list>
#include <new>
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
  if (node.standing == Standing::partly_used) {
    try {
      partly_used_.insert(&node);
      return;
    } catch (const std::bad_alloc&) {
      node.standing = Standing::on_trial;
    }
  }
  List& list = list_of(node);
  node.older = list.newest;
  node.newer = nullptr;
  (list.newest != nullptr ? list.newest->newer : list.oldest) = &node;
  list.newest = &node;
}

void EvictionOrder::erase(EvictionNode& node) noexcept {
  if (node.standing == Standing::partly_used) {
    partly_used_.erase(&node);
    return;
  }
  List& list = list_of(node);
  (node.older != nullptr ? node.older->newer : list.oldest) = node.newer;
  (node.newer != nullptr ? node.newer->older : list.newest) = node.older;
  node.older = nullptr;
  node.newer = nullptr;
}

EvictionNode* EvictionOrder::unused_since(std::uint64_t time) const noexcept {
  EvictionNode* least_used = partly_used_.empty() ? nullptr : *partly_used_.begin();
  for (EvictionNode* node : {on_trial_.oldest, least_used, hot_.oldest}) {
    if (node != nullptr && node->last_use < time) {
      return node;
    }
  }
  return nullptr;
}

std::uint64_t EvictionOrder::bytes_unused_since(std::uint64_t time,
                                                std::uint64_t enough) const noexcept {
  std::uint64_t total = 0;
  for (const EvictionNode* node : {on_trial_.oldest, hot_.oldest}) {
    for (; node != nullptr && node->last_use < time && total < enough; node = node->newer) {
      total += node->bytes;
    }
  }
  for (const EvictionNode* node : partly_used_) {
    if (node->last_use >= time || total >= enough) {
      break;
    }
    total += node->bytes;
  }
  return total;
}

// A block with no claim on the others takes the place of the newest on trial. That is what keeps
// the rest in memory through a scan.
EvictionNode* EvictionOrder::victim(std::uint64_t previous_use) const noexcept {
  if (EvictionNode* stale = unused_since(previous_use)) {
    return stale;
  }
  if (on_trial_.newest != nullptr) {
    return on_trial_.newest;
  }
  return partly_used_.empty() ? hot_.oldest : *partly_used_.begin();
}

}  // namespace colstash::detail
