// Scans that go to Arrow, and decode ahead on the store's threads.
#include <numeric>
#include <random>
#include <set>
#include <thread>

#include "blockstore/store_fixture.h"
#include "colstash/arrow.h"

namespace colstash::testing {
namespace {

using Operation = FaultyFileSystem::Operation;

constexpr std::int64_t kChunkRows = 500;
constexpr std::int64_t kPartitionRows = 24 * kChunkRows;

// Appends the first column of the next batch, and returns false at the end.
bool pull(ArrowScan& scan, std::vector<std::int64_t>& numbers) {
  const OwnedArrowArray batch = scan.next();
  if (batch) {
    const auto* values = static_cast<const std::int64_t*>(batch->children[0]->buffers[1]);
    numbers.insert(numbers.end(), values, values + batch->length);
  }
  return static_cast<bool>(batch);
}

void pull_until(ArrowScan& scan, std::vector<std::int64_t>& numbers, std::size_t count = kAllRows) {
  while (numbers.size() < count && pull(scan, numbers)) {
  }
}

std::vector<std::int64_t> numbers_from(std::int64_t first, std::int64_t end) {
  std::vector<std::int64_t> numbers(static_cast<std::size_t>(end - first));
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

class ThreadedScans : public StoreTest {
 protected:
  ThreadedScans() {
    StoreOptions changed = options();
    highest_limit = changed.memory_limit = 8 * kLimit;
    changed.threads = 3;
    reopen(changed);
  }

  /// Its partitions have all been computed.
  Dataset chunked(std::size_t partitions, Level level = Level::disk_only) {
    const auto compute = [this](std::size_t partition, PartitionOutput& output) {
      ++computed;
      BlockWriter& writer = output.open(schema_of<Row>());
      for (const Row& row :
           Rows(static_cast<std::int64_t>(partition) * kPartitionRows, kPartitionRows)) {
        ASSERT_TRUE((row.number % kChunkRows != 0 || writer.end_chunk()) && writer.append(row));
      }
    };
    const Dataset rows = store.dataset("rows", partitions, compute, {.level = level});
    for (std::size_t partition = 0; partition < partitions; ++partition) {
      rows.block(partition);
    }
    return rows;
  }

  void count_reads() {
    files->set_hook([this, caller = std::this_thread::get_id()](Operation operation, auto&&) {
      if (operation == Operation::read) {
        ++(std::this_thread::get_id() == caller ? own_reads : helpers_reads);
      }
    });
  }

  /// Pulls a third of a partition, and waits until a helper has read some of the rest.
  void get_under_way(ArrowScan& scan) {
    count_reads();
    pull_until(scan, numbers, kPartitionRows / 3 + 1);
    ASSERT_TRUE(eventually([&] { return helpers_reads != 0; }));
  }

  std::atomic<int> own_reads = 0;
  std::atomic<int> helpers_reads = 0;
  std::vector<std::int64_t> numbers;
};

TEST_F(ThreadedScans, GiveTheRowsAndFiguresOfAScanOnOneThread) {
  const Dataset rows = chunked(3, Level::memory_and_disk);
  for (const std::uint64_t seed : simulation_seeds(20)) {
    std::mt19937_64 random(seed);
    ScanOptions options{.batch_rows = random() % 2 * (random() % 700)};
    const auto first = static_cast<std::int64_t>(random() % 2 * (random() % kPartitionRows));
    if (first != 0) {
      options.filter = {{"number", Op::greater_equal, first}};
    }
    std::int64_t end = 3 * kPartitionRows;
    if (random() % 2 == 0) {
      options.limit = random() % (2 * kPartitionRows);
      end = first + static_cast<std::int64_t>(*options.limit);
    }
    store.evict(random() % 2 * kLimit);
    ArrowScan scan(rows.scan(options));
    numbers.clear();
    pull_until(scan, numbers);
    ASSERT_EQ(numbers, numbers_from(first, end)) << "seed " << seed;

    Scan tiles = rows.scan(options);
    while (tiles.next() != nullptr) {
    }
    EXPECT_EQ(scan.stats().rows, tiles.stats().rows);
    EXPECT_EQ(scan.stats().chunks_read, tiles.stats().chunks_read);
    EXPECT_EQ(scan.stats().chunks_skipped, tiles.stats().chunks_skipped);
    EXPECT_EQ(store.stats().pins, 0U);
  }
}

TEST_F(ThreadedScans, OnePartitionIsSharedAndItsProgressIsReportedOnTheCallersThread) {
  const Dataset rows = chunked(1);
  Progress last;
  const auto note = [&, caller = std::this_thread::get_id()](const Progress& progress) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    last = progress;
  };
  ArrowScan scan(rows.scan({}, {.on_progress = note}));
  get_under_way(scan);
  EXPECT_EQ(scan.stats().chunks_read, numbers.size() / kChunkRows);
  pull_until(scan, numbers);
  EXPECT_EQ(numbers, numbers_from(0, kPartitionRows));
  EXPECT_GT(last.rows, std::uint64_t{kPartitionRows / 3});
}

TEST_F(ThreadedScans, ShortScansAndTilesStartNoThread) {
  const Dataset rows = chunked(2);
  count_reads();
  EXPECT_TRUE(are_rows(rows.records<Row>(), 0, 2 * kPartitionRows));
  ArrowScan narrow(rows.scan({.columns = {{"number"}}}));
  pull_until(narrow, numbers);
  ArrowScan limited(rows.scan({.limit = 2 * kChunkRows}));
  pull_until(limited, numbers);
  EXPECT_EQ(limited.stats().chunks_read, 2U);
  EXPECT_EQ(helpers_reads, 0);
}

TEST_F(ThreadedScans, AnIdleScanReadsOnlySoFarAheadAndGivesUpItsThreads) {
  const Dataset rows = chunked(4);
  ArrowScan idle(rows.scan());
  get_under_way(idle);
  const auto has_every_thread = [&] {
    std::mutex mutex;
    std::set<std::thread::id> threads;
    const auto compute = [&](std::size_t /*partition*/) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      const std::lock_guard lock(mutex);
      threads.insert(std::this_thread::get_id());
      return std::vector<int>{1};
    };
    store.dataset<int>("other", 6, compute, {.replace = true}).count();
    return threads.size() == 3;
  };
  EXPECT_TRUE(eventually(has_every_thread));
  EXPECT_LE(store.stats().pins, 2U);
  const int reads_so_far = own_reads + helpers_reads;
  pull_until(idle, numbers);
  EXPECT_LT(reads_so_far, (own_reads + helpers_reads) / 2);
  EXPECT_EQ(numbers, numbers_from(0, 4 * kPartitionRows));
}

TEST_F(ThreadedScans, AnAbandonedScanLeavesNothingBehind) {
  const Dataset rows = chunked(2);
  const std::uint64_t before = store.stats().memory_used;
  for (std::size_t count = 1; count < 2 * kPartitionRows; count += 3 * kChunkRows) {
    {
      ArrowScan scan(rows.scan());
      numbers.clear();
      pull_until(scan, numbers, count);
    }
    ASSERT_EQ(store.stats().pins, 0U);
    ASSERT_EQ(store.stats().memory_used, before);
  }
}

TEST_F(ThreadedScans, CancellingOrClosingStopsThem) {
  const Dataset rows = chunked(2);
  const CancelToken token;
  ArrowScan cancelled(rows.scan({}, {.cancel = token}));
  get_under_way(cancelled);
  token.cancel();
  EXPECT_TRUE(fails(ErrorCode::cancelled, "", [&] { cancelled.next(); }));
  EXPECT_EQ(store.stats().pins, 0U);

  ArrowScan closed(rows.scan());
  numbers.clear();
  get_under_way(closed);
  store.close();
  EXPECT_TRUE(fails(ErrorCode::closed, "", [&] { pull_until(closed, numbers); }));
}

TEST_F(ThreadedScans, AnErrorComesAfterTheRowsBeforeIt) {
  for (std::size_t partition = 0; partition < 2; ++partition) {
    const auto first = static_cast<std::int64_t>(partition) * kPartitionRows;
    store.put({"rows", partition}, Rows(first, kPartitionRows), Level::disk_only);
  }
  const Dataset rows = *store.find("rows");
  zero_header(spill_files().at(1));
  ArrowScan scan(rows.scan());
  EXPECT_TRUE(fails(ErrorCode::corrupt, "rows/1", [&] { pull_until(scan, numbers); }));
  EXPECT_EQ(numbers, numbers_from(0, kPartitionRows));

  damage(spill_files().at(0), 0.8);
  ArrowScan again(rows.scan());
  numbers.clear();
  EXPECT_TRUE(fails(ErrorCode::corrupt, "rows/0", [&] { pull_until(again, numbers); }));
  EXPECT_GT(numbers.size(), std::size_t{kPartitionRows / 2});
  EXPECT_EQ(numbers, numbers_from(0, std::ssize(numbers)));
}

TEST_F(ThreadedScans, DamageThatAHelperFindsIsRecoveredFrom) {
  const Dataset rows = chunked(3);
  for (const double share : {0.05, 0.5, 0.9}) {
    for (const std::string& path : spill_files()) {
      damage(path, share);
    }
    computed = 0;
    ArrowScan scan(rows.scan({.batch_rows = 300, .limit = 3 * kPartitionRows - 7}));
    numbers.clear();
    pull_until(scan, numbers);
    ASSERT_EQ(numbers, numbers_from(0, 3 * kPartitionRows - 7));
    EXPECT_EQ(computed, 3);
  }
}

void scan_while_evicting(Store& store, const Dataset& rows) {
  on_threads(4, [&](std::size_t number) {
    for (int pass = 0; pass < 3; ++pass) {
      ArrowScan scan(rows.scan());
      std::vector<std::int64_t> seen;
      while (pull(scan, seen)) {
        if (number == 0) {
          store.evict(kLimit);
        }
      }
      EXPECT_EQ(seen, numbers_from(0, 3 * kPartitionRows));
    }
  });
}

TEST_F(ThreadedScans, ManyRunAtOnceWhileBlocksAreDroppedAndComputedAgain) {
  scan_while_evicting(store, chunked(3, Level::memory_only));
}

TEST_F(ThreadedScans, ManyRunAtOnceWhileBlocksAreSpilledAndBroughtBack) {
  scan_while_evicting(store, chunked(3, Level::memory_and_disk));
}

}  // namespace
}  // namespace colstash::testing
