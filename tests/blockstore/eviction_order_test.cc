// The eviction policy alone, with costs that are given and not measured.
#include "blockstore/index/eviction_order.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <list>
#include <map>
#include <random>
#include <vector>

namespace colstash::detail {
namespace {

using Trace = std::vector<std::size_t>;

constexpr std::size_t kCapacity = 50;  // blocks of kBytes
constexpr std::uint64_t kBytes = 100'000;
constexpr std::int64_t kCheap = 100'000;  // nanoseconds

// Drives an order as the store does.
class Cache {
 public:
  enum class Source { computed, disk };

  explicit Cache(Source source = Source::computed) : source_(source) {}

  std::size_t hits_in(const Trace& trace) {
    return static_cast<std::size_t>(
        std::ranges::count_if(trace, [&](std::size_t block) { return read(block); }));
  }
  std::size_t held_of(const Trace& blocks) {
    return static_cast<std::size_t>(
        std::ranges::count_if(blocks, [&](std::size_t block) { return blocks_[block].held; }));
  }

  std::function<std::int64_t(std::size_t)> time_of = [](std::size_t) { return kCheap; };
  std::function<std::uint64_t(std::size_t)> bytes_of = [](std::size_t) { return kBytes; };
  bool in_long_pass = false;

 private:
  struct Block : EvictionNode {
    bool held = false;
  };

  bool read(std::size_t number) {
    Block& block = blocks_[number];
    const bool hit = block.held;
    if (hit) {
      leave(block);
    }
    block.bytes = bytes_of(number);
    const bool is_write = !hit && (source_ == Source::computed || block.last_use == 0);
    const Bid bid = order_.record_use(block, {.now = ++now_,
                                              .bytes = block.bytes,
                                              .is_write = is_write,
                                              .in_memory = hit,
                                              .in_long_pass = in_long_pass});
    if (is_write && source_ == Source::computed) {
      costs_.record_computation(block, ReturnCosts::Time(time_of(number)), block.bytes);
      block.recomputed = true;
    }
    if (make_room(block.bytes, {.now = now_, .bid = bid, .only_outbid = !is_write})) {
      block.held = true;
      free_ -= block.bytes;
      order_.insert(block, now_);
    }
    return hit;
  }

  bool make_room(std::uint64_t bytes, const EvictionOrder::Search& search) {
    while (free_ < bytes) {
      if (search.only_outbid && order_.bytes_outbid(search, bytes - free_) < bytes - free_) {
        return false;
      }
      leave(static_cast<Block&>(*order_.victim(search)));
    }
    return true;
  }

  void leave(Block& block) {
    order_.erase(block);
    block.held = false;
    free_ += block.bytes;
  }

  const Source source_;
  std::map<std::size_t, Block> blocks_;
  ReturnCosts costs_;
  EvictionOrder order_{EvictionOrder::By::worth, costs_};
  std::uint64_t free_ = kCapacity * kBytes;
  std::uint64_t now_ = 0;
};

std::size_t lru_hits(const Trace& trace) {
  std::list<std::size_t> latest;
  std::size_t hits = 0;
  for (const std::size_t block : trace) {
    hits += latest.remove(block);
    latest.push_front(block);
    latest.resize(std::min(latest.size(), kCapacity));
  }
  return hits;
}

// Each pass starts `step` blocks further on.
Trace loop(std::size_t first, std::size_t blocks, std::size_t passes = 1, std::size_t step = 0) {
  Trace trace;
  for (std::size_t time = 0; time < blocks * passes; ++time) {
    trace.push_back(first + (time % blocks) + (time / blocks * step));
  }
  return trace;
}

// The nth of 1,000 blocks is read about in proportion to 1/n.
Trace skewed(std::size_t length) {
  std::mt19937_64 random(1);
  Trace trace(length);
  for (std::size_t& block : trace) {
    block = static_cast<std::size_t>(std::pow(1000, static_cast<double>(random() % 10'000) / 1e4));
  }
  return trace;
}

// Random reads among `blocks`, of which one is replaced every few reads.
Trace drifting(std::size_t first, std::size_t blocks, std::size_t length) {
  std::mt19937_64 random(2);
  Trace trace;
  for (std::size_t time = 0; time < length; ++time) {
    trace.push_back(first + (time / 5) + (random() % blocks));
  }
  return trace;
}

// A read is of the nth most recent block, where n is exponential, or one in ten of a new block.
Trace recent(double mean_depth, std::size_t length) {
  std::mt19937_64 random(4);
  Trace latest_last;
  Trace trace;
  while (trace.size() < length) {
    const double share = static_cast<double>(1 + (random() % 10'000)) / 1e4;
    const auto depth = static_cast<std::ptrdiff_t>(-mean_depth * std::log(share));
    if (random() % 10 == 0 || depth >= std::ssize(latest_last)) {
      latest_last.push_back(latest_last.size());
    } else {
      std::rotate(latest_last.end() - depth - 1, latest_last.end() - depth, latest_last.end());
    }
    trace.push_back(latest_last.back());
  }
  return trace;
}

class EvictionPolicy : public ::testing::TestWithParam<Cache::Source> {
 protected:
  Cache cache{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Sources, EvictionPolicy,
                         ::testing::Values(Cache::Source::computed, Cache::Source::disk));

TEST_P(EvictionPolicy, ALoopOfAnyLengthKeepsAStablePartFromItsSecondPass) {
  for (const std::size_t blocks :
       {kCapacity + 1, kCapacity + 2, 2 * kCapacity, 7 * kCapacity, 30 * kCapacity}) {
    EXPECT_GE(Cache(GetParam()).hits_in(loop(0, blocks, 20)), 19 * (kCapacity - 1)) << blocks;
  }
}

TEST_P(EvictionPolicy, AWorkingSetThatFitsReplacesAnotherOnItsFirstPass) {
  for (std::size_t first = 0; first < 400; first += 40) {
    EXPECT_EQ(cache.hits_in(loop(first, 40, 5)), 4 * 40U) << first;
  }
}

TEST_P(EvictionPolicy, ALongLoopReplacesAnotherOnItsSecondPass) {
  cache.hits_in(loop(0, 2 * kCapacity, 20));
  cache.hits_in(loop(1000, 2 * kCapacity, 2));
  EXPECT_GE(cache.hits_in(loop(1000, 2 * kCapacity)), kCapacity - 1);
}

TEST_P(EvictionPolicy, KeepsUpWithLruWhereOnlyRecencyTellsWhateverCameBefore) {
  for (const Trace& trace : {loop(2000, 30, 200, 5), drifting(4000, 40, 6000)}) {
    cache.hits_in(skewed(3000));
    EXPECT_GE(cache.hits_in(trace) + (trace.size() / 100), lru_hits(trace));
  }
}

TEST_P(EvictionPolicy, StopsTryingFrequencyWhereThatOnlyLosesHits) {
  const Trace trace = recent(0.8 * kCapacity, 30'000);
  EXPECT_GE(cache.hits_in(trace) + (trace.size() / 400), lru_hits(trace));
}

TEST_P(EvictionPolicy, BeatsLruWhereSomeBlocksArePopular) {
  const Trace trace = skewed(6000);
  EXPECT_GE(cache.hits_in(trace), lru_hits(trace) + (trace.size() * 7 / 100));
}

TEST_P(EvictionPolicy, APassThatCannotFitFlushesNothing) {
  cache.hits_in(loop(0, 40, 2));
  cache.in_long_pass = true;
  cache.hits_in(loop(1000, 100 * kCapacity));
  EXPECT_EQ(cache.held_of(loop(0, 40)), 40U);
}

TEST(EvictionCosts, ALoopKeepsItsDearBlocks) {
  Cache cache;
  cache.time_of = [](std::size_t block) { return block >= 120 ? 10 * kCheap : kCheap; };
  cache.hits_in(loop(0, 150));
  for (int pass = 0; pass < 20; ++pass) {
    const std::size_t cheap_hits = cache.hits_in(loop(0, 120));
    EXPECT_EQ(cache.hits_in(loop(120, 30)), 30U) << pass;
    EXPECT_GE(cheap_hits, kCapacity - 31) << pass;
  }
}

TEST(EvictionCosts, OfBlocksThatTakeAsLongTheSmallOnesStay) {
  Cache cache;
  cache.bytes_of = [](std::size_t block) { return block < 20 ? 4 * kBytes : kBytes / 4; };
  cache.hits_in(loop(0, 120, 3));
  EXPECT_EQ(cache.held_of(loop(20, 100)), 100U);
}

TEST(EvictionCosts, ADearBlockOutlastsCheapOnesButLeavesIfItIsNeverReadAgain) {
  Cache cache;
  cache.time_of = [](std::size_t block) { return block == 0 ? 1000 * kCheap : kCheap; };
  cache.hits_in({0});
  cache.hits_in(drifting(1, 40, 2000));
  EXPECT_EQ(cache.held_of({0}), 1U);
  cache.hits_in(loop(1000, kCapacity + 10, 1000));
  EXPECT_EQ(cache.held_of({0}), 0U);
}

TEST(EvictionCosts, NoisyTimesDoNotUnsettleALoop) {
  Cache cache;
  std::mt19937_64 random(3);
  cache.time_of = [&](std::size_t /*block*/) {
    const auto usual = kCheap + static_cast<std::int64_t>(random() % kCheap);
    return random() % 20 == 0 ? 30 * usual : usual;
  };
  EXPECT_GE(cache.hits_in(loop(0, 2 * kCapacity, 30)), 29 * (kCapacity - 2));
}

TEST(EvictionCosts, TheLeastTimeIsBelievedUntilABlockHasBecomeFarDearer) {
  ReturnCosts costs;
  EvictionNode node;
  const auto cost_after = [&](std::int64_t nanoseconds) {
    costs.record_computation(node, ReturnCosts::Time(nanoseconds), 1024);
    return node.compute_cost;
  };
  EXPECT_EQ(cost_after(300), 300U);
  EXPECT_EQ(cost_after(100), 100U);
  EXPECT_EQ(cost_after(300), 100U);
  EXPECT_EQ(cost_after(9000), 200U);
  EXPECT_EQ(cost_after(9000), 400U);
}

TEST(EvictionCosts, ABlockThatCanSpillIsDearOrCheapAsTheDiskIsSlowOrQuick) {
  for (const bool disk_is_slow : {false, true}) {
    ReturnCosts costs;
    EvictionOrder order(EvictionOrder::By::worth, costs);
    EvictionNode computed{.bytes = kBytes, .recomputed = true};
    EvictionNode spilled{.bytes = kBytes};
    costs.record_computation(computed, ReturnCosts::Time(kCheap), kBytes);
    costs.record_spill(ReturnCosts::Time(kCheap / 100), kBytes);
    costs.record_reload(ReturnCosts::Time(disk_is_slow ? kCheap * 100 : kCheap / 100), kBytes);
    std::uint64_t now = 0;
    for (EvictionNode* node : {&computed, &spilled}) {
      order.record_use(*node, {.now = ++now, .bytes = kBytes, .is_write = true});
      order.insert(*node, now);
    }
    EXPECT_EQ(order.victim({.now = now}), disk_is_slow ? &computed : &spilled);
  }
}

}  // namespace
}  // namespace colstash::detail
