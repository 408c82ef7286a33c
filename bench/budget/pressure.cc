// More data than fits: what is charged, what is resident, and what stays in memory.
#include <cstdio>
#include <ranges>
#include <thread>
#include <vector>

#include "colstash/store.h"
#include "figures.h"

namespace budget {
namespace {

constexpr std::uint64_t kRowBytes = 16;
constexpr std::size_t kPartitionsInLimit = 32;

struct Reading {
  std::uint64_t number;  // costs nothing once encoded
  std::uint64_t first;
  std::uint64_t second;
};
COLSTASH_RECORD(Reading, number, first, second)

Reading reading(std::uint64_t number) {
  return {number, scramble(number), scramble(~number)};
}

auto readings(std::uint64_t first, std::uint64_t count) {
  return std::views::iota(first, first + count) |
         std::views::transform([](std::uint64_t number) { return reading(number); });
}

void check_scan(const colstash::Dataset& dataset, std::uint64_t rows) {
  std::uint64_t next = 0;
  bool right = true;
  for (const Reading& row : dataset.records<Reading>()) {
    const Reading expected = reading(next++);
    right &= row.number == expected.number && row.first == expected.first &&
             row.second == expected.second;
  }
  require(right && next == rows, "the scan of " + dataset.name());
}

colstash::Dataset make_dataset(colstash::Store& store, std::size_t number, std::size_t partitions,
                               std::uint64_t rows, bool computed) {
  const std::string name = "readings" + std::to_string(number);
  if (!computed) {
    return store.persist(name, readings(0, partitions * rows));
  }
  const auto compute = [rows](std::size_t partition) { return readings(partition * rows, rows); };
  return store.dataset<Reading>(name, partitions, compute, {.level = colstash::Level::memory_only});
}

double loop_hit_share(std::uint64_t limit, std::size_t count, bool computed) {
  constexpr int kPasses = 6;
  colstash::Store store({.memory_limit = limit, .threads = 2});
  const std::size_t partitions = 2 * kPartitionsInLimit / count;
  const std::uint64_t rows = limit / kPartitionsInLimit / kRowBytes;
  for (std::size_t number = 0; number < count; ++number) {
    make_dataset(store, number, partitions, rows, computed).count();
  }
  const colstash::Stats before = store.stats();
  for (int pass = 0; pass < kPasses; ++pass) {
    for (const colstash::Dataset& dataset : store.datasets()) {
      check_scan(dataset, partitions * rows);
    }
  }
  const colstash::Stats after = store.stats();
  const std::uint64_t hits = after.hits - before.hits;
  const std::uint64_t others = after.disk_hits + after.misses - before.disk_hits - before.misses;
  return static_cast<double>(hits) / static_cast<double>(hits + others);
}

}  // namespace

void measure_footprint(const std::string& allocator, std::uint64_t limit) {
  const double start = status_bytes("VmRSS:");
  colstash::Store store({.memory_limit = limit, .allocator = colstash::make_allocator(allocator)});
  const std::uint64_t rows = 10 * limit / kRowBytes;
  const colstash::Dataset dataset = store.persist("readings", readings(0, rows));
  require(dataset.bytes() >= 10 * limit, "making ten times the limit");
  check_scan(dataset, rows);
  std::thread([&] { dataset.unpersist(); }).join();

  const colstash::Stats stats = store.stats();
  require(stats.memory_used == 0 && stats.disk_used == 0, "removing everything");
  std::printf("%-10s%14.1f%14.1f%18.1f%18.1f\n", allocator.c_str(),
              static_cast<double>(stats.memory_peak) / kMiB,
              static_cast<double>(stats.overdraft_peak) / kMiB,
              (status_bytes("VmHWM:") - start) / kMiB, (status_bytes("VmRSS:") - start) / kMiB);
}

void measure_loops(std::uint64_t limit) {
  std::printf("\nReads served from memory, looping over twice the limit (LRU 0%%, optimum 50%%)\n");
  std::printf("%-10s%28s%28s\n", "datasets", "persisted, memory_and_disk", "computed, memory_only");
  for (const std::size_t count : {1, 2, 8}) {
    std::printf("%-10zu%27.1f%%%27.1f%%\n", count, 100 * loop_hit_share(limit, count, false),
                100 * loop_hit_share(limit, count, true));
  }
}

}  // namespace budget
