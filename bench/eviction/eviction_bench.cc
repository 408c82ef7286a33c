// Replays traces of block reads through a real store, beside LRU and the optimum.
//
// The two references are simulated, and may fill the whole budget with blocks. The store must also
// find its staging, scratch and index there.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <list>
#include <random>
#include <set>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "colstash/store.h"

namespace {

using Trace = std::vector<std::size_t>;

constexpr std::size_t kCapacity = 100;  // blocks
constexpr std::size_t kLength = 60 * kCapacity;
constexpr std::size_t kBlockRows = 16'000;

Trace loop(std::size_t blocks) {
  Trace trace;
  for (std::size_t time = 0; time < kLength; ++time) {
    trace.push_back(time % blocks);
  }
  return trace;
}

// The popular blocks change `phases` - 1 times.
Trace skewed(std::size_t phases) {
  std::vector<double> weights(10 * kCapacity);
  for (std::size_t rank = 0; rank < weights.size(); ++rank) {
    weights[rank] = 1 / std::pow(static_cast<double>(rank + 1), 0.9);
  }
  std::discrete_distribution<std::size_t> zipf(weights.begin(), weights.end());
  std::mt19937_64 random(1);
  Trace trace;
  for (std::size_t time = 0; time < kLength; ++time) {
    const std::size_t phase = time * phases / kLength;
    trace.push_back((zipf(random) + (phase * weights.size() / phases)) % weights.size());
  }
  return trace;
}

// Five loops in turn, each over blocks of its own.
Trace shifting_loops(std::size_t blocks) {
  Trace trace = loop(blocks);
  for (std::size_t time = 0; time < kLength; ++time) {
    trace[time] += time * 5 / kLength * blocks;
  }
  return trace;
}

// Of each five budgets' worth of reads, two are of blocks that are never read again.
Trace with_scans(Trace trace) {
  for (std::size_t time = 0; time < kLength; ++time) {
    if (time / kCapacity % 5 >= 3) {
      trace[time] = kLength + time;
    }
  }
  return trace;
}

std::size_t lru_hits(const Trace& trace) {
  std::list<std::size_t> recent;
  std::size_t hits = 0;
  for (const std::size_t block : trace) {
    hits += recent.remove(block);
    recent.push_front(block);
    recent.resize(std::min(recent.size(), kCapacity));
  }
  return hits;
}

// Keeps the blocks that are next needed soonest, which may leave out the one just read.
std::size_t optimal_hits(const Trace& trace) {
  std::vector<std::size_t> next_use(trace.size());
  std::unordered_map<std::size_t, std::size_t> soonest;
  for (std::size_t time = trace.size(); time-- > 0;) {
    const auto entry = soonest.try_emplace(trace[time], trace.size() + time).first;
    next_use[time] = std::exchange(entry->second, time);
  }
  std::set<std::size_t> kept;  // by their next use
  std::size_t hits = 0;
  for (std::size_t time = 0; time < trace.size(); ++time) {
    hits += kept.erase(time);
    kept.insert(next_use[time]);
    if (kept.size() > kCapacity) {
      kept.erase(std::prev(kept.end()));
    }
  }
  return hits;
}

std::size_t store_hits(const Trace& trace, colstash::Level level) {
  std::vector<std::uint64_t> noise(kBlockRows);
  std::ranges::generate(noise, std::mt19937_64(2));
  const auto same = [&](std::size_t /*partition*/) {
    return std::span<const std::uint64_t>(noise);
  };
  colstash::Store store({.threads = 1});
  const colstash::Dataset blocks =
      store.dataset<std::uint64_t>("blocks", 2 * kLength, same, {.level = level});
  store.set_memory_limit(kCapacity * blocks.block((2 * kLength) - 1).bytes());
  store.remove({"blocks", (2 * kLength) - 1});
  for (const std::size_t block : trace) {
    if (blocks.block(block).count() != kBlockRows) {
      throw std::runtime_error("a block has the wrong count");
    }
  }
  return store.stats().hits;
}

void compare(const char* name, const Trace& trace) {
  const auto percent = [](std::size_t hits) { return 100.0 * static_cast<double>(hits) / kLength; };
  std::printf("%-34s%8.1f%14.1f%18.1f%10.1f\n", name, percent(lru_hits(trace)),
              percent(store_hits(trace, colstash::Level::memory_only)),
              percent(store_hits(trace, colstash::Level::memory_and_disk)),
              percent(optimal_hits(trace)));
}

}  // namespace

int main() {
  try {
    std::printf("Percent of %zu reads served from memory, first reads included; %zu blocks fit\n",
                kLength, kCapacity);
    std::printf("%-34s%8s%14s%18s%10s\n", "", "LRU", "memory_only", "memory_and_disk", "optimum");
    compare("loop over 2x", loop(2 * kCapacity));
    compare("loop over 1.2x", loop(kCapacity * 6 / 5));
    compare("skewed over 10x", skewed(1));
    compare("skewed, with scans", with_scans(skewed(1)));
    compare("skewed, shifting 4 times", skewed(5));
    compare("loop over 0.8x, shifting 4 times", shifting_loops(kCapacity * 4 / 5));
    compare("loop over 2x, shifting 4 times", shifting_loops(2 * kCapacity));
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "eviction_bench: %s\n", error.what()));
    return 1;
  }
}
