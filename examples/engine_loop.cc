// A small query engine that uses colstash as its storage level.
//
// The engine owns its threads. Its tasks get their input from the store, computing it on a miss,
// and take the memory for their hash tables from the same budget. The data is larger than that
// budget, so part of it is spilled.
#include <colstash/colstash.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <iostream>
#include <mutex>
#include <random>
#include <stdexcept>
#include <thread>
#include <unordered_map>
#include <vector>

namespace {

constexpr std::size_t kPartitions = 24;
constexpr std::size_t kRowsInPartition = 50'000;
constexpr std::size_t kThreads = 2;
constexpr std::uint64_t kBytesForEachGroup = 48;

struct Sale {
  std::int32_t shop = 0;
  std::int64_t cents = 0;
};
COLSTASH_RECORD(Sale, shop, cents)

using Totals = std::unordered_map<std::int32_t, std::int64_t>;

// Stands for a read from slow storage.
std::vector<Sale> load_sales(std::size_t partition) {
  std::mt19937_64 random(partition);
  std::vector<Sale> sales(kRowsInPartition);
  for (Sale& sale : sales) {
    sale.shop = static_cast<std::int32_t>(random() % 4000);
    sale.cents = static_cast<std::int64_t>(random() % 100'000'000);
  }
  return sales;
}

// One task of "select shop, sum(cents) from sales where cents >= ? group by shop".
void run_task(colstash::Store& store, std::size_t partition, std::int64_t least_cents,
              Totals& result, std::mutex& result_mutex) {
  // The block is pinned, and so cannot be evicted, for as long as the task holds it.
  const colstash::Block block =
      store.get_or_compute({"sales", partition}, [&] { return load_sales(partition); });

  colstash::ExecutionMemory memory = store.execution_memory();
  Totals totals;
  const auto flush = [&] {
    const std::lock_guard lock(result_mutex);
    for (const auto& [shop, cents] : totals) {
      result[shop] += cents;
    }
    totals = {};
    memory.shrink(memory.bytes());
  };

  for (const colstash::Column& batch :
       block.scan({.filter = {{"cents", colstash::Op::greater_equal, least_cents}}})) {
    // Reserve first. The store evicts blocks to make room, down to its protected share.
    const std::uint64_t needed = (totals.size() + batch.size()) * kBytesForEachGroup;
    const bool granted = needed <= memory.bytes() || memory.grow(needed - memory.bytes());

    const auto shops = batch.child("shop").values<std::int32_t>();
    const auto cents = batch.child("cents").values<std::int64_t>();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      totals[shops[row]] += cents[row];
    }
    if (!granted) {
      flush();
    }
  }
  flush();
}

std::int64_t run_query(colstash::Store& store, std::int64_t least_cents) {
  Totals result;
  std::mutex result_mutex;
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t partition = next++; partition < kPartitions; partition = next++) {
        run_task(store, partition, least_cents, result, result_mutex);
      }
    });
  }
  threads.clear();

  std::int64_t total = 0;
  for (const auto& [shop, cents] : result) {
    total += cents;
  }
  return total;
}

void run() {
  std::atomic<int> on_disk = 0;
  colstash::Store store({.memory_limit = colstash::parse_size("4MiB"), .threads = 1});
  // An engine would tell its scheduler where each block is.
  store.add_listener([&](const colstash::BlockEvent& event) {
    on_disk += event.kind == colstash::BlockEvent::Kind::spilled ? 1 : 0;
    on_disk -= event.kind == colstash::BlockEvent::Kind::promoted ? 1 : 0;
  });

  for (const std::int64_t least_cents : {0, 50'000'000, 90'000'000}) {
    const std::int64_t total = run_query(store, least_cents);
    const colstash::Stats stats = store.stats();
    std::cout << "sales of at least " << least_cents << " cents: " << total << "\n  so far "
              << stats.computations << " blocks computed, " << stats.hits
              << " read from memory and " << stats.disk_hits << " from disk; " << on_disk
              << " on disk now; peak " << colstash::format_size(stats.memory_peak) << " of "
              << colstash::format_size(stats.memory_limit) << '\n';

    // The store can also aggregate by itself, on the encoded columns.
    const colstash::Filter filter{{"cents", colstash::Op::greater_equal, least_cents}};
    if (store.find("sales").value().sum("cents", filter).as_int64() != total) {
      throw std::runtime_error("the engine and the store disagree");
    }
  }
}

}  // namespace

int main() {
  try {
    run();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
