// Batches of an exact size: in order, shuffled and in shares.
#include <algorithm>
#include <map>
#include <numeric>

#include "blockstore/batches/permutation.h"
#include "blockstore/store_fixture.h"

namespace colstash::testing {
namespace {

using Batches = StoreTest;
using Numbers = std::vector<std::int64_t>;

// Twice the limit.
constexpr std::size_t kPartitions = 32;
constexpr std::int64_t kRows = kPartitions * kBlockRows;

// Also checks the size of each batch, and that each row is whole.
Numbers numbers_of(const Dataset& dataset, std::size_t rows, const ScanOptions& options = {},
                   const BatchOrder& order = {}) {
  Numbers numbers;
  for (const Column& batch : dataset.batches(rows, options, order)) {
    EXPECT_EQ(numbers.size() % rows, 0) << "a short batch was not the last";
    EXPECT_LE(batch.size(), rows);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      numbers.push_back(batch.child(0).values<std::int64_t>()[row]);
      if (batch.child(1).string(row) != make_row(numbers.back()).noise) {
        ADD_FAILURE() << "row " << numbers.back() << " has the text of another";
        return numbers;
      }
    }
  }
  return numbers;
}

Numbers in_order(std::int64_t first, std::int64_t end) {
  Numbers numbers(static_cast<std::size_t>(end - first));
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Numbers shuffled(const Numbers& numbers, std::uint64_t seed) {
  std::vector<std::uint64_t> places(numbers.size());
  detail::Permutation(numbers.size(), seed).place(0, places);
  Numbers result(numbers.size(), -1);
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    result.at(places[row]) = numbers[row];
  }
  return result;
}

TEST(Permutation, GivesEachPlaceOnce) {
  for (const std::int64_t size : {0, 1, 2, 3, 255, 256, 257, 1000, 4097}) {
    Numbers numbers = shuffled(in_order(0, size), 7);
    std::ranges::sort(numbers);
    EXPECT_EQ(numbers, in_order(0, size));
  }
}

TEST(Permutation, NeverChanges) {
  EXPECT_EQ(shuffled(in_order(0, 10), 0), (Numbers{0, 2, 9, 6, 5, 1, 3, 8, 7, 4}));
  std::vector<std::uint64_t> places(3);
  detail::Permutation(5'000'000'000, 1).place(4'999'999'997, places);
  EXPECT_EQ(places, (std::vector<std::uint64_t>{1664526045, 1892307960, 2859296542}));
}

TEST(Permutation, MakesEveryOrderAsLikely) {
  constexpr int kOrders = 24;
  constexpr int kTimesEach = 200;
  std::map<Numbers, int> times;
  for (std::uint64_t seed = 0; seed < std::uint64_t{kOrders} * kTimesEach; ++seed) {
    ++times[shuffled(in_order(0, 4), seed)];
  }
  double chi_squared = 0;
  for (const auto& [order, count] : times) {
    chi_squared += static_cast<double>((count - kTimesEach) * (count - kTimesEach)) / kTimesEach;
  }
  EXPECT_EQ(times.size(), kOrders);
  EXPECT_LT(chi_squared, 49.7);  // which chance passes once in a thousand
}

TEST_F(Batches, HaveExactlyTheRowsAskedForAcrossBlocks) {
  const Dataset rows = lazy("rows", 5);
  for (const std::size_t size : {1U, 100U, 512U, 513U, 2000U, 1'000'000U}) {
    EXPECT_EQ(numbers_of(rows, size), in_order(0, 5 * kBlockRows)) << size;
  }
}

TEST_F(Batches, AreCutAfterTheFilterAndTheLimit) {
  const Dataset rows = lazy("rows", 8);
  const ScanOptions options{.filter = {{"number", Op::greater_equal, 700}}, .limit = 2000};
  EXPECT_EQ(numbers_of(rows, 300, options), in_order(700, 2700));
  EXPECT_EQ(numbers_of(rows, 300, options, {.seed = 3}), shuffled(in_order(700, 2700), 3));
  EXPECT_EQ(numbers_of(rows, 300, {.filter = {{"number", Op::less, 0}}}, {.seed = 3}), Numbers());
}

TEST_F(Batches, InOrderComputeOnlyWhatTheyReach) {
  Scan scan = lazy("rows", 100).batches(kBlockRows + 1);
  EXPECT_EQ(scan.next()->size(), kBlockRows + 1);
  EXPECT_LT(computed, 20);
}

TEST_F(Batches, AShuffleIsTheSameWhateverTheStore) {
  const Numbers expected = shuffled(in_order(0, kRows), 5);
  std::size_t threads = 0;
  for (const std::uint64_t limit : {kLimit, 16 * kLimit}) {
    for (const Level level : {Level::memory_and_disk, Level::disk_only, Level::memory_only}) {
      StoreOptions changed = options();
      changed.memory_limit = highest_limit = limit;
      changed.threads = ++threads;
      reopen(changed);
      const Dataset rows = lazy("rows", kPartitions, level);
      EXPECT_EQ(numbers_of(rows, 37 * threads, {}, {.seed = 5}), expected);
      EXPECT_LE(store.stats().memory_peak, limit);
    }
  }
}

TEST_F(Batches, SharesAreStretchesOfTheWholePass) {
  const Dataset rows = lazy("rows", kPartitions);
  for (const std::optional<std::uint64_t> seed : {std::optional<std::uint64_t>(), {9}}) {
    for (const std::uint64_t limit : {2U, 3000U, 1'000'000U}) {
      const ScanOptions options{.filter = {{"number", Op::greater_equal, 600}}, .limit = limit};
      const Numbers whole = numbers_of(rows, 64, options, {.seed = seed});
      Numbers joined;
      for (std::size_t share = 0; share < 3; ++share) {
        const Numbers part = numbers_of(rows, 64, options, {seed, share, 3});
        EXPECT_EQ(part.size(), (whole.size() + 2 - share) / 3);
        joined.insert(joined.end(), part.begin(), part.end());
      }
      EXPECT_EQ(joined, whole);
    }
  }
}

TEST_F(Batches, AShuffleGivesBackItsFileAndMemory) {
  const Dataset rows = lazy("rows", kPartitions, Level::disk_only);
  rows.count();
  const Stats before = store.stats();
  {
    Scan abandoned = rows.batches(100, {}, {.seed = 1});
    abandoned.next();
    EXPECT_GT(store.stats().disk_used, before.disk_used);
  }
  Scan finished = rows.batches(100, {}, {.seed = 1});
  while (finished.next() != nullptr) {
  }
  EXPECT_EQ(store.stats().disk_used, before.disk_used);
  EXPECT_EQ(store.stats().memory_used, before.memory_used);
  EXPECT_EQ(spill_files().size(), kPartitions);
}

TEST_F(Batches, AShuffleThatFindsNoDiskReadsManyTimes) {
  const Dataset rows = lazy("rows", kPartitions, Level::disk_only);
  rows.count();
  for (const std::uint64_t room : {std::uint64_t{0}, kLimit}) {
    files->set_capacity(files->used() + room);
    warnings.clear();
    EXPECT_EQ(numbers_of(rows, 100, {}, {.seed = 2}), shuffled(in_order(0, kRows), 2));
    ASSERT_EQ(warnings.size(), 1);
    EXPECT_NE(warnings[0].find("a shuffle of 'rows'"), std::string::npos) << warnings[0];
  }
  warnings.clear();
}

TEST_F(Batches, DamageToTheFileOfAShuffleIsAnError) {
  Scan scan = lazy("rows", kPartitions, Level::disk_only).batches(100, {}, {.seed = 1});
  scan.next();
  damage(spill_files().back(), 0.999);
  EXPECT_TRUE(fails(ErrorCode::corrupt, "a shuffle of 'rows'", [&] {
    while (scan.next() != nullptr) {
    }
  }));
}

TEST_F(Batches, AShuffleOutlastsItsDatasetButNotItsStore) {
  const Dataset rows = lazy("rows", kPartitions);
  Scan first = rows.batches(100, {}, {.seed = 1});
  Scan second = rows.batches(100, {}, {.seed = 1});
  second.next();
  rows.unpersist();
  while (first.next() != nullptr) {
  }
  EXPECT_EQ(first.stats().rows, kRows);
  store.close();
  EXPECT_TRUE(fails(ErrorCode::closed, "closed", [&] { second.next(); }));
}

TEST_F(Batches, ManyThreadsShuffleAtOnce) {
  const Dataset rows = lazy("rows", kPartitions);
  on_threads(3, [&](std::size_t seed) {
    EXPECT_EQ(numbers_of(rows, 128, {}, {.seed = seed}), shuffled(in_order(0, kRows), seed));
  });
}

TEST_F(Batches, RefuseBadArguments) {
  const Dataset rows = lazy("rows", 1);
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "at least one row", [&] { rows.batches(0); }));
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "no share 2 among 2",
                    [&] { rows.batches(1, {}, {.share = 2, .shares = 2}); }));
}

}  // namespace
}  // namespace colstash::testing
