#include "blockstore/index/appraisal.h"

#include <algorithm>

namespace colstash::detail {
namespace {

// Uses are counted in 128ths.
constexpr std::uint64_t kUse = 128;
// A newcomer must be clearly better than what it displaces, or near ties would churn.
constexpr std::uint64_t kUseOfNewcomer = kUse * 7 / 8;
constexpr std::uint64_t kFirstUseInLongPass = kUse / 16;
constexpr std::uint64_t kUseOfEndedLoop = kUse / 4;
// A block that is read at random times goes this many mean gaps unused once in 400 gaps.
constexpr std::uint64_t kGapsUntilOverdue = 6;

Worth worth_of(std::uint64_t cost, std::uint64_t uses, std::uint64_t time) {
  return (Worth{cost} * uses << 64) / std::max<std::uint64_t>(time, 1);
}

}  // namespace

// Only a bidder that has been used twice since can find a block overdue. One scan does not.
Worth Appraisal::worth(const EvictionNode& node) const noexcept {
  const std::uint64_t cost = costs.of(node);
  const std::uint64_t idle = now - node.last_use;
  if (node.last_use < bid.previous_use && (node.uses > 1 || !counts_uses)) {
    const std::uint64_t gap = counts_uses ? node.span / (node.uses - 1U) : 0;
    if (node.uneven == 0 && idle > gap + (gap / 4)) {
      return worth_of(cost, kUseOfEndedLoop, idle + presumed_gap);
    }
    if (idle > kGapsUntilOverdue * gap) {
      return worth_of(cost, kUse, idle + presumed_gap);
    }
  }
  const std::uint64_t uses = std::max<std::uint64_t>(node.uses, 1);
  return worth_of(cost, uses * kUse, node.span + idle + presumed_gap);
}

Worth Appraisal::worth_on_trial(const EvictionNode& node) const noexcept {
  std::uint64_t uses = kUseOfNewcomer;
  if (node.uses > 1) {
    uses *= node.uses - 1U;
  } else if (node.in_long_pass && bid.previous_use == 0) {
    uses = kFirstUseInLongPass;
  }
  return worth_of(costs.of(node), uses, node.span + (now - node.last_use) + presumed_gap);
}

Worth Appraisal::worth_in_window(const EvictionNode& node) const noexcept {
  return std::max(worth(node), worth_of(costs.of(node), kUse, now - node.last_use + 1));
}

bool Appraisal::is_outbid(const EvictionNode& node, bool in_window) const noexcept {
  if (bid.previous_use == 0) {
    return false;
  }
  const std::uint64_t cost = costs.of_disk();
  const std::uint64_t gap = now - std::min(now, bid.previous_use);
  if (bid.uses == 0) {
    return Worth{costs.of(node)} * gap < Worth{cost} * (now - node.last_use);
  }
  if (window_is_open && !bid.in_long_pass && !is_far_dearer(costs.of(node), cost)) {
    return true;
  }
  const Worth offered = worth_of(cost, bid.uses * kUseOfNewcomer, bid.span + gap + presumed_gap);
  return (in_window ? worth_in_window(node) : worth(node)) < offered;
}

}  // namespace colstash::detail
