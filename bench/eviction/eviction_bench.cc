// Replays traces of block reads through a real store, beside LRU and the optimum.
// Usage: eviction_bench [hits|costs|all]
//
// The references are simulated, and may fill the whole budget with blocks. The store must also
// find its staging, scratch and index there.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <list>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "colstash/store.h"
#include "traces.h"

namespace eviction {
namespace {

using colstash::Level;
using std::chrono::microseconds;

constexpr std::size_t kBlockRows = 16'000;
// The limit is measured on this block, which no trace reads.
constexpr std::size_t kYardstick = (2 * kLength) - 1;

// What computing each block takes, and how large it is. Neither follows from how often it is read.
struct Blocks {
  microseconds cheap{};
  microseconds dear{};
  std::size_t dear_one_in = 1;
  bool sizes_differ = false;

  microseconds time(std::size_t block) const {
    return scrambled(block) % dear_one_in == 0 ? dear : cheap;
  }
  // From a quarter of kBlockRows to four times that.
  std::size_t rows(std::size_t block) const {
    return sizes_differ && block != kYardstick ? kBlockRows / 4 << scrambled(~block) % 5
                                               : kBlockRows;
  }

 private:
  static std::uint64_t scrambled(std::uint64_t number) {
    number = (number + 1) * 0x9e3779b97f4a7c15;
    return (number ^ (number >> 31)) * 0xbf58476d1ce4e5b9 >> 32;
  }
};

struct Outcome {
  std::size_t hits = 0;
  microseconds computing{};
};

Outcome replay_lru(const Trace& trace, const Blocks& blocks) {
  std::list<std::size_t> latest;
  std::size_t rows = 0;
  Outcome outcome;
  for (const std::size_t block : trace) {
    if (latest.remove(block) != 0) {
      ++outcome.hits;
    } else {
      outcome.computing += blocks.time(block);
      rows += blocks.rows(block);
    }
    latest.push_front(block);
    for (; rows > kCapacity * kBlockRows; latest.pop_back()) {
      rows -= blocks.rows(latest.back());
    }
  }
  return outcome;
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

// The store is told no costs. A computation sleeps, and what it asked to sleep is added up.
Outcome replay_store(const Trace& trace, const Blocks& blocks, Level level) {
  std::vector<std::uint64_t> noise(4 * kBlockRows);
  std::ranges::generate(noise, std::mt19937_64(2));
  microseconds computing{};
  const auto compute = [&](std::size_t block) {
    std::this_thread::sleep_for(blocks.time(block));
    computing += blocks.time(block);
    return std::span<const std::uint64_t>(noise).first(blocks.rows(block));
  };
  colstash::Store store({.threads = 1});
  const colstash::Dataset dataset =
      store.dataset<std::uint64_t>("blocks", 2 * kLength, compute, {.level = level});
  store.set_memory_limit(kCapacity * dataset.block(kYardstick).bytes());
  store.remove({"blocks", kYardstick});
  computing = {};
  for (const std::size_t block : trace) {
    if (dataset.block(block).count() != blocks.rows(block)) {
      throw std::runtime_error("a block has the wrong count");
    }
  }
  return {.hits = store.stats().hits, .computing = computing};
}

double percent(std::size_t hits) {
  return 100.0 * static_cast<double>(hits) / kLength;
}

double seconds(microseconds time) {
  return std::chrono::duration<double>(time).count();
}

void compare_hits(const char* name, const Trace& trace) {
  std::printf("%-34s%8.1f%14.1f%18.1f%10.1f\n", name, percent(replay_lru(trace, {}).hits),
              percent(replay_store(trace, {}, Level::memory_only).hits),
              percent(replay_store(trace, {}, Level::memory_and_disk).hits),
              percent(optimal_hits(trace)));
}

void compare_costs(const char* name, const Trace& trace, const Blocks& blocks) {
  microseconds first_times{};
  for (const std::size_t block : std::set(trace.begin(), trace.end())) {
    first_times += blocks.time(block);
  }
  const Outcome lru = replay_lru(trace, blocks);
  const Outcome store = replay_store(trace, blocks, Level::memory_only);
  std::printf("%-44s%8.2f%8.2f%12.1f%12.1f\n", name, seconds(lru.computing - first_times),
              seconds(store.computing - first_times), percent(lru.hits), percent(store.hits));
}

void measure_hits() {
  std::printf("Percent of %zu reads served from memory, first reads included; %zu blocks fit\n",
              kLength, kCapacity);
  std::printf("%-34s%8s%14s%18s%10s\n", "", "LRU", "memory_only", "memory_and_disk", "optimum");
  compare_hits("loop over 2x", loop(2 * kCapacity));
  compare_hits("loop over 1.2x", loop(kCapacity * 6 / 5));
  compare_hits("skewed over 10x", skewed(1));
  compare_hits("skewed, with scans", with_scans(skewed(1)));
  compare_hits("skewed, shifting 4 times", skewed(5));
  compare_hits("loop over 0.8x, shifting 4 times", shifting_loops(kCapacity * 4 / 5));
  compare_hits("loop over 2x, shifting 4 times", shifting_loops(2 * kCapacity));
  compare_hits("loop over 0.6x, sliding by 0.1x", sliding(kCapacity * 3 / 5, kCapacity / 10));
  compare_hits("recent, 0.3x deep", recent(0.3 * kCapacity));
  compare_hits("recent, 0.8x deep", recent(0.8 * kCapacity));
}

void measure_costs() {
  const Blocks few{.cheap = microseconds(100), .dear = microseconds(10'000), .dear_one_in = 10};
  const Blocks many{.cheap = microseconds(200), .dear = microseconds(4'000), .dear_one_in = 4};
  Blocks sized = few;
  sized.sizes_differ = true;
  std::printf("Seconds spent computing blocks again, and percent of reads served from memory\n");
  std::printf("%-44s%8s%8s%12s%12s\n", "", "LRU", "store", "LRU's hits", "store's");
  compare_costs("loop over 2x, 1 in 4 at 20x", loop(2 * kCapacity), many);
  compare_costs("loop over 2x, shifting, 1 in 4 at 20x", shifting_loops(2 * kCapacity), many);
  compare_costs("skewed over 5x, 1 in 10 at 100x", skewed(1, 5 * kCapacity), few);
  compare_costs("skewed over 10x, 1 in 10 at 100x", skewed(1), few);
  compare_costs("recent, 0.8x deep, 1 in 10 at 100x", recent(0.8 * kCapacity), few);
  compare_costs("skewed over 5x, 1 in 10 at 100x, sizes vary", skewed(1, 5 * kCapacity), sized);
  // Their mean size is 1.55 times the usual.
  compare_costs("loop over 2x, 1 in 10 at 100x, sizes vary", loop(kCapacity * 13 / 10), sized);
}

void run(const std::string& part) {
  if (part != "hits" && part != "costs" && part != "all") {
    throw std::invalid_argument("usage: eviction_bench [hits|costs|all]");
  }
  if (part != "costs") {
    measure_hits();
  }
  if (part != "hits") {
    measure_costs();
  }
}

}  // namespace
}  // namespace eviction

int main(int argc, char** argv) {
  try {
    eviction::run(argc > 1 ? argv[1] : "all");
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "eviction_bench: %s\n", error.what()));
    return 1;
  }
}
