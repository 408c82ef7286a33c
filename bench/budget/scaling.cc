// Whether the store keeps its speed with more threads, and with more blocks.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <functional>
#include <ranges>
#include <thread>
#include <vector>

#include "colstash/store.h"
#include "figures.h"

namespace budget {
namespace {

constexpr std::uint64_t kAmpleLimit = std::uint64_t{4} << 30;

struct Person {
  std::string id;
  std::int32_t age = 0;
};
COLSTASH_RECORD(Person, id, age)

std::int32_t age_of(std::uint64_t number) {
  return static_cast<std::int32_t>(scramble(number) >> 33);
}

auto people(std::uint64_t partition, std::uint64_t rows) {
  return std::views::iota(partition * rows, (partition + 1) * rows) |
         std::views::transform([](std::uint64_t number) {
           return Person{"id-" + std::to_string(number), age_of(number)};
         });
}

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double seconds_on(std::size_t threads, std::size_t tasks,
                  const std::function<void(std::size_t)>& task) {
  return seconds_of([&] {
    std::atomic<std::size_t> next = 0;
    std::vector<std::jthread> crew(threads);
    for (std::jthread& thread : crew) {
      thread = std::jthread([&] {
        for (std::size_t number = next++; number < tasks; number = next++) {
          task(number);
        }
      });
    }
  });
}

}  // namespace

void measure_threads() {
  constexpr std::size_t kBlocks = 32;
  constexpr std::uint64_t kRows = 500'000;
  constexpr int kRounds = 5;
  std::uint64_t expected = 0;
  for (std::uint64_t number = 0; number < kBlocks * kRows; ++number) {
    expected += static_cast<std::uint64_t>(age_of(number)) + (number % 10);
  }

  std::array<double, 2> put{1e9, 1e9};
  std::array<double, 2> scan{1e9, 1e9};
  for (int round = 0; round < 2 * kRounds; ++round) {
    const std::size_t extra = round % 2;
    colstash::Store store({.memory_limit = kAmpleLimit});
    std::atomic<std::uint64_t> total = 0;
    const auto put_block = [&](std::size_t block) {
      store.put({"people", block}, people(block, kRows));
    };
    const auto scan_block = [&](std::size_t block) {
      std::uint64_t sum = 0;
      for (const Person& person : store.get({"people", block}).value().records<Person>()) {
        sum += static_cast<std::uint64_t>(person.age) +
               static_cast<std::uint64_t>(person.id.back() - '0');
      }
      total += sum;
    };
    put[extra] = std::min(put[extra], seconds_on(1 + extra, kBlocks, put_block));
    scan[extra] = std::min(scan[extra], seconds_on(1 + extra, kBlocks, scan_block));
    require(total == expected, "the scan of people");
  }
  std::printf("\n%zu blocks of %llu Person rows, best of %d\n%-16s%14s%14s%8s\n", kBlocks,
              static_cast<unsigned long long>(kRows), kRounds, "", "1 thread, s", "2 threads, s",
              "ratio");
  std::printf("%-16s%14.3f%14.3f%8.2f\n", "put", put[0], put[1], put[0] / put[1]);
  std::printf("%-16s%14.3f%14.3f%8.2f\n", "decoding scan", scan[0], scan[1], scan[0] / scan[1]);
}

// Each get is of a random block among all so far, so the later ones miss the processor's caches.
void measure_tiny_blocks() {
  constexpr std::size_t kBlocks = 1'000'000;
  constexpr std::size_t kStep = kBlocks / 10;
  constexpr std::uint64_t kRows = 10;
  const double start = status_bytes("VmRSS:");
  colstash::Store store({.memory_limit = kAmpleLimit});
  std::printf("\nA million blocks of ten Person rows, ns a call\n%-10s%10s%16s%16s\n", "blocks",
              "put", "get, newest", "get, random");
  for (std::size_t end = kStep; end <= kBlocks; end += kStep) {
    const auto nanoseconds_each = [&](const std::function<void(std::size_t)>& call) {
      const double seconds = seconds_of([&] {
        for (std::size_t block = end - kStep; block < end; ++block) {
          call(block);
        }
      });
      return seconds * 1e9 / kStep;
    };
    std::uint64_t rows = 0;
    const auto get = [&](std::size_t block) {
      rows += store.get({"people", block}).value().count();
    };
    const double put = nanoseconds_each(
        [&](std::size_t block) { store.put({"people", block}, people(block, kRows)); });
    const double newest = nanoseconds_each(get);
    const double random = nanoseconds_each([&](std::size_t block) { get(scramble(block) % end); });
    require(rows == 2 * kStep * kRows, "counting the blocks");
    std::printf("%-10zu%10.0f%16.0f%16.0f\n", end, put, newest, random);
  }
  std::size_t file_bytes = 0;
  store.get({"people", kBlocks - 1}).value().write([&](std::span<const std::byte> bytes) {
    file_bytes += bytes.size();
  });
  std::printf("Bytes a block: %zu as a file, %.0f charged, %.0f resident\n", file_bytes,
              static_cast<double>(store.stats().memory_used) / kBlocks,
              (status_bytes("VmRSS:") - start) / kBlocks);
}

}  // namespace budget
