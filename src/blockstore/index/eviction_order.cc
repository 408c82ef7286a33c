#include "blockstore/index/eviction_order.h"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <limits>
#include <new>
#include <utility>

namespace colstash::detail {
namespace {

// A put and the get that follows it are one use, although other threads' may come between.
constexpr std::uint64_t kRepeatWindow = 8;
constexpr std::uint8_t kUsesRemembered = 12;
// Gaps within an eighth of a block's mean are even, and this many in a row make a loop.
constexpr std::uint8_t kEvenGapsInLoop = 2;
// A block that has been used once is expected back after this many times the stay that LRU gives.
constexpr std::uint64_t kStaysInPresumedGap = 8;
// The lists of each cost: one for each halving of the rate of use.
constexpr std::size_t kRateClasses = 16;
// A window that has just shrunk is emptied over many searches, to keep each short.
constexpr int kMostTrimmedAtOnce = 64;
// Coming back from disk costs another block a spill, which a small window would not repay.
constexpr std::uint64_t kOpenWindowsInMemory = 4;

// The node of least worth so far.
struct Choice {
  EvictionNode* node = nullptr;
  Worth worth = 0;

  void consider(EvictionNode* other, Worth its_worth) {
    if (node == nullptr || its_worth < worth) {
      node = other;
      worth = its_worth;
    }
  }
};

}  // namespace

template <class Visit>
void EvictionOrder::for_each_list(Rack rack, const Visit& visit) const noexcept {
  for (std::uint64_t left = occupied_[rack]; left != 0; left &= left - 1) {
    visit(lists_[(rack * kLists) + static_cast<std::size_t>(std::countr_zero(left))]);
  }
}

Bid EvictionOrder::record_use(EvictionNode& node, const Use& use) noexcept {
  const Bid past{.previous_use = std::exchange(node.last_use, use.now),
                 .span = node.span,
                 .uses = node.uses,
                 .in_long_pass = use.in_long_pass};
  const std::uint64_t gap = use.now - past.previous_use;
  const WindowSize::Use seen{.previous = past.previous_use,
                             .now = use.now,
                             .bytes = use.bytes,
                             .cost = costs_.of(node),
                             .hit = use.in_memory};
  node.list = kWindow * kLists;
  node.in_long_pass = use.in_long_pass;

  const bool repeat = !use.is_write && past.previous_use != 0 && gap <= kRepeatWindow;
  const bool follows_repeat = std::exchange(node.repeated, repeat);
  if (repeat && !follows_repeat) {
    window_.record_repeat(seen, bytes_ + use.bytes);
    return {};
  }
  window_.record(seen, bytes_ + use.bytes);
  count_use(node, gap);
  node.standing = use.in_memory ? Standing::hot : Standing::on_trial;
  return past;
}

// Once the count is full, the oldest gap is taken to have been of the mean length.
void EvictionOrder::count_use(EvictionNode& node, std::uint64_t gap) const noexcept {
  if (node.uses == 0 || by_ == By::last_use) {
    node.uses = 1;
    node.span = 0;
    node.uneven = 0;
    return;
  }
  const std::uint64_t mean = node.uses > 1 ? node.span / (node.uses - 1U) : gap;
  if (std::max(gap, mean) - std::min(gap, mean) > gap / 8) {
    node.uneven = kEvenGapsInLoop;
  } else if (node.uneven != 0) {
    --node.uneven;
  }
  std::uint64_t span = node.span + gap;
  if (node.uses < kUsesRemembered) {
    ++node.uses;
  } else {
    span = span * (kUsesRemembered - 1) / kUsesRemembered;
  }
  node.span = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(span, std::numeric_limits<std::uint32_t>::max()));
}

// A pass that cannot fit would flush the window for nothing, so its blocks go round it.
void EvictionOrder::insert(EvictionNode& node, std::uint64_t now) noexcept {
  bytes_ += node.bytes;
  if (node.standing == Standing::partly_used) {
    try {
      partly_used_.insert(&node);
      return;
    } catch (const std::bad_alloc&) {
      node.standing = Standing::on_trial;
    }
  }
  if (by_ == By::worth && in_window(node) && !node.in_long_pass) {
    link(node, kWindow, cost_class(node));
  } else {
    file_by_worth(node, now);
  }
}

void EvictionOrder::erase(EvictionNode& node) noexcept {
  bytes_ -= node.bytes;
  unlink(node);
}

void EvictionOrder::pass_over(EvictionNode& node) noexcept {
  unlink(node);
  node.standing = Standing::hot;
  link(node, kPassedOver, 0);
}

EvictionNode* EvictionOrder::victim(const Search& search) noexcept {
  trim_window(search.now);
  const Appraisal appraisal = appraise(search);
  Choice choice;
  const auto consider = [&](EvictionNode* node, Worth worth) {
    if (!search.only_outbid || appraisal.is_outbid(*node, in_window(*node))) {
      choice.consider(node, worth);
    }
  };
  const auto consider_oldest = [&](const List& list) {
    consider(list.oldest, appraisal.worth(*list.oldest));
  };
  for_each_list(kOnTrial, [&](const List& list) {
    consider_oldest(list);
    consider(list.newest, appraisal.worth_on_trial(*list.newest));
  });
  if (!partly_used_.empty()) {
    consider(*partly_used_.begin(), appraisal.worth(**partly_used_.begin()));
  }
  for_each_list(kHot, consider_oldest);
  if (!search.skips_passed_over) {
    for_each_list(kPassedOver, consider_oldest);
  }

  const EvictionNode* outside = choice.node;
  for_each_list(kWindow, [&](const List& list) {
    if (outside == nullptr || is_far_dearer(costs_.of(*outside), costs_.of(*list.oldest))) {
      consider(list.oldest, appraisal.worth_in_window(*list.oldest));
    }
  });
  if (choice.node == nullptr) {
    for_each_list(kPassedOver, consider_oldest);
  }
  return choice.node;
}

std::uint64_t EvictionOrder::bytes_outbid(const Search& search, std::uint64_t enough) noexcept {
  trim_window(search.now);
  const Appraisal appraisal = appraise(search);
  std::uint64_t total = 0;
  const auto add = [&](const EvictionNode* node) {
    const bool counts = total < enough && appraisal.is_outbid(*node, in_window(*node));
    total += counts ? node->bytes : 0;
    return counts;
  };
  for (const Rack rack : {kOnTrial, kHot, kPassedOver, kWindow}) {
    for_each_list(rack, [&](const List& list) {
      for (const EvictionNode* node = list.oldest; node != nullptr && add(node);) {
        node = node->newer;
      }
    });
  }
  for (auto node = partly_used_.begin(); node != partly_used_.end() && add(*node);) {
    ++node;
  }
  return total;
}

// By last use, it is so long that idleness alone never outweighs a trial.
std::uint64_t EvictionOrder::presumed_gap(std::uint64_t now) const noexcept {
  return by_ == By::worth ? kStaysInPresumedGap * (now + 2 - window_.horizon())
                          : std::uint64_t{1} << 36;
}

Appraisal EvictionOrder::appraise(const Search& search) const noexcept {
  return {.costs = costs_,
          .now = search.now,
          .presumed_gap = presumed_gap(search.now),
          .bid = search.bid,
          .counts_uses = by_ == By::worth,
          .window_is_open = window_.bytes(bytes_) > bytes_ / kOpenWindowsInMemory};
}

// The blocks that come back from disk share a cost that drifts, so they have lists of their own.
std::size_t EvictionOrder::cost_class(const EvictionNode& node) const noexcept {
  const auto bits = static_cast<std::size_t>(std::bit_width(costs_.of(node)));
  return node.recomputed ? kRateClasses + std::min(bits, kLists - (2 * kRateClasses)) : 0;
}

void EvictionOrder::trim_window(std::uint64_t now) noexcept {
  const std::uint64_t allowed = window_.bytes(bytes_);
  for (int trimmed = 0; trimmed < kMostTrimmedAtOnce && occupied_[kWindow] != 0; ++trimmed) {
    Choice oldest;
    for_each_list(kWindow,
                  [&](const List& list) { oldest.consider(list.oldest, list.oldest->last_use); });
    if (window_bytes_ <= allowed && oldest.node->last_use >= window_.horizon()) {
      return;
    }
    unlink(*oldest.node);
    file_by_worth(*oldest.node, now);
  }
}

void EvictionOrder::file_by_worth(EvictionNode& node, std::uint64_t now) noexcept {
  static_assert(kUsesRemembered < 16);
  const std::uint64_t gap = presumed_gap(now);
  const std::uint64_t rate = (gap * node.uses << (kRateClasses - 5)) / (node.span + gap);
  link(node, node.standing == Standing::hot ? kHot : kOnTrial,
       cost_class(node) + static_cast<std::size_t>(std::bit_width(rate)));
}

// A node that comes back unused, as after a failed spill, may well be the oldest.
void EvictionOrder::link(EvictionNode& node, Rack rack, std::size_t number) noexcept {
  node.list = static_cast<std::uint8_t>((rack * kLists) + number);
  List& list = lists_[node.list];
  const bool is_oldest =
      rack != kPassedOver && list.oldest != nullptr && node.last_use < list.oldest->last_use;
  node.older = is_oldest ? nullptr : list.newest;
  node.newer = is_oldest ? list.oldest : nullptr;
  (node.older != nullptr ? node.older->newer : list.oldest) = &node;
  (node.newer != nullptr ? node.newer->older : list.newest) = &node;
  occupied_[rack] |= std::uint64_t{1} << number;
  window_bytes_ += rack == kWindow ? node.bytes : 0;
}

void EvictionOrder::unlink(EvictionNode& node) noexcept {
  if (node.standing == Standing::partly_used) {
    partly_used_.erase(&node);
    return;
  }
  List& list = lists_[node.list];
  (node.older != nullptr ? node.older->newer : list.oldest) = node.newer;
  (node.newer != nullptr ? node.newer->older : list.newest) = node.older;
  node.older = nullptr;
  node.newer = nullptr;
  if (list.oldest == nullptr) {
    occupied_[node.list / kLists] &= ~(std::uint64_t{1} << node.list % kLists);
  }
  window_bytes_ -= in_window(node) ? node.bytes : 0;
}

}  // namespace colstash::detail
