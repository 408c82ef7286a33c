// Orders in which blocks are read.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <random>
#include <vector>

namespace eviction {

/// Block numbers, all below 2 * kLength - 1.
using Trace = std::vector<std::size_t>;

inline constexpr std::size_t kCapacity = 100;  // blocks
inline constexpr std::size_t kLength = 60 * kCapacity;

inline Trace loop(std::size_t blocks) {
  Trace trace;
  for (std::size_t time = 0; time < kLength; ++time) {
    trace.push_back(time % blocks);
  }
  return trace;
}

// The popular blocks change `phases` - 1 times.
inline Trace skewed(std::size_t phases, std::size_t blocks = 10 * kCapacity) {
  std::vector<double> weights(blocks);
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
inline Trace shifting_loops(std::size_t blocks) {
  Trace trace = loop(blocks);
  for (std::size_t time = 0; time < kLength; ++time) {
    trace[time] += time * 5 / kLength * blocks;
  }
  return trace;
}

// Of each five budgets' worth of reads, two are of blocks that are never read again.
inline Trace with_scans(Trace trace) {
  for (std::size_t time = 0; time < kLength; ++time) {
    if (time / kCapacity % 5 >= 3) {
      trace[time] = kLength + time;
    }
  }
  return trace;
}

// Passes over `blocks`, each of which starts `step` further on.
inline Trace sliding(std::size_t blocks, std::size_t step) {
  Trace trace = loop(blocks);
  for (std::size_t time = 0; time < kLength; ++time) {
    trace[time] += time / blocks * step;
  }
  return trace;
}

// Only recency tells: a read is of the nth most recent block, where n is exponential. One read in
// ten is of a new block.
inline Trace recent(double mean_depth) {
  std::exponential_distribution<double> depths(1 / mean_depth);
  std::mt19937_64 random(3);
  Trace stack;  // the most recent is last
  Trace trace;
  for (std::size_t time = 0; time < kLength; ++time) {
    const auto depth = static_cast<std::ptrdiff_t>(depths(random));
    if (random() % 10 == 0 || depth >= std::ssize(stack)) {
      stack.push_back(stack.size());
    } else {
      std::rotate(stack.end() - depth - 1, stack.end() - depth, stack.end());
    }
    trace.push_back(stack.back());
  }
  return trace;
}

}  // namespace eviction
