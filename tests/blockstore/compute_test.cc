// Computing partitions: lazily, once, on several threads, and again when lost.
#include <algorithm>
#include <random>
#include <stdexcept>
#include <thread>

#include "blockstore/disk/failures.h"
#include "blockstore/store_fixture.h"

namespace colstash::testing {
namespace {

using Compute = StoreTest;

TEST_F(Compute, PartitionsAreComputedWhenFirstReadAndAgainIfLost) {
  const DatasetOf<Row> rows = lazy("rows", 6, Level::memory_only);
  RecordRange<Row> records = rows.records();
  EXPECT_EQ(computed, 0);
  EXPECT_EQ((*records.begin()).number, 0);
  EXPECT_EQ(computed, 1);
  EXPECT_EQ(rows.count(), 6 * kBlockRows);
  EXPECT_EQ(rows.count(), 6 * kBlockRows);
  EXPECT_EQ(computed, 6);
  EXPECT_TRUE(store.remove({"rows", 4}));
  EXPECT_EQ(rows.blocks().at(4).location, Location::absent);
  EXPECT_TRUE(are_rows(rows.records(), 0, 6 * kBlockRows));
  EXPECT_EQ(computed, 7);
}

static_assert(!detail::kConvertsExactly<std::int64_t, std::int32_t>);
static_assert(!detail::kConvertsExactly<std::int32_t, std::uint64_t>);
static_assert(!detail::kConvertsExactly<std::int64_t, double>);
static_assert(!detail::kConvertsExactly<std::int64_t, std::optional<std::int32_t>>);
static_assert(!detail::kConvertsExactly<std::pair<int, double>, std::pair<int, float>>);

TEST_F(Compute, RecordsAreConvertedToTheNamedTypeWhereNothingIsLost) {
  const auto numbers = [](std::size_t) { return std::vector{-1, 3}; };
  EXPECT_EQ(store.dataset<std::int64_t>("wider", 1, numbers).sum("value"), Scalar(2));
  EXPECT_EQ(store.dataset<std::optional<int>>("optional", 1, numbers).sum("value"), Scalar(2));
  using Either = std::variant<std::string, int>;
  EXPECT_EQ(*store.dataset<Either>("either", 1, numbers).records().begin(), Either(-1));

  const auto temporaries = [](std::size_t) {
    return std::views::iota(0, 2) |
           std::views::transform([](int row) { return std::string(100, row == 0 ? 'a' : 'b'); });
  };
  const Dataset views = store.dataset<std::string_view>("views", 1, temporaries);
  EXPECT_EQ(views.min("value"), Scalar(std::string(100, 'a')));
  EXPECT_EQ(views.max("value"), Scalar(std::string(100, 'b')));
}

TEST_F(Compute, MorePartitionsThanCanBeListedAreRefused) {
  EXPECT_EQ(lazy("most", 10'000'000, Level::memory_only).partitions(), 10'000'000U);
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "10000001 partitions",
                         [&] { lazy("more", 10'000'001, Level::memory_only); }));
}

TEST_F(Compute, CountsAndScansUseSeveralThreads) {
  std::atomic<int> running = 0;
  const auto meet = [&](std::size_t partition) {
    if (partition != 0) {
      ++running;
      EXPECT_TRUE(eventually([&] { return running >= 3; }));
    }
    return partition_rows(partition);
  };
  EXPECT_EQ(store.dataset<Row>("counted", 4, meet).count(), 4 * kBlockRows);
  running = 0;
  EXPECT_TRUE(are_rows(store.dataset<Row>("scanned", 4, meet).records(), 0, 4 * kBlockRows));
}

TEST_F(Compute, OneThreadMeansTheCallersOnly) {
  StoreOptions changed = options();
  changed.threads = 1;
  reopen(changed);
  const std::thread::id caller = std::this_thread::get_id();
  const Dataset rows = store.dataset<Row>("rows", 8, [&](std::size_t partition) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    return partition_rows(partition);
  });
  EXPECT_EQ(rows.count(), 8 * kBlockRows);
}

TEST_F(Compute, ConcurrentRequestsForOneBlockComputeItOnce) {
  on_threads(8, [&](std::size_t) {
    const Block block = store.get_or_compute({"rows", 0}, [&] {
      ++computed;
      EXPECT_TRUE(eventually([&] { return store.stats().misses == 8; }));
      return partition_rows(0);
    });
    EXPECT_TRUE(are_rows(block.records<Row>(), 0, kBlockRows));
  });
  EXPECT_EQ(computed, 1);
}

TEST_F(Compute, WhenAComputationFailsItsCallerGetsTheErrorAndAWaiterTakesOver) {
  std::atomic<int> failures = 0;
  on_threads(6, [&](std::size_t) {
    try {
      const Block block = store.get_or_compute({"rows", 0}, [&] {
        EXPECT_TRUE(eventually([&] { return store.stats().misses == 6; }));
        if (++computed < 3) {
          throw std::out_of_range("mine");
        }
        return partition_rows(0);
      });
      EXPECT_EQ(block.count(), kBlockRows);
    } catch (const std::out_of_range&) {
      ++failures;
    }
  });
  EXPECT_EQ(failures, 2);
  EXPECT_EQ(computed, 3);
}

TEST_F(Compute, AWorkersExceptionPassesThroughAndTheFinishedPartitionsStay) {
  std::atomic<bool> broken = true;
  const Dataset rows = store.dataset<Row>("rows", 8, [&](std::size_t partition) {
    if (partition == 7 && broken) {
      EXPECT_TRUE(eventually([&] { return store.stats().blocks == 7; }));
      throw std::out_of_range("mine");
    }
    ++computed;
    return partition_rows(partition);
  });
  EXPECT_THROW(rows.count(), std::out_of_range);
  broken = false;
  EXPECT_EQ(rows.count(), 8 * kBlockRows);
  EXPECT_EQ(computed, 8);
}

TEST_F(Compute, AFunctionMayReadOtherDatasets) {
  const DatasetOf<Row> base = lazy("base", 6);
  const auto shares = store.dataset<Row>("shares", 12, [&](std::size_t partition) {
    EXPECT_EQ(base.count(), 6 * kBlockRows);
    const std::int64_t first = static_cast<std::int64_t>(partition) * kBlockRows / 2;
    return base.records(
        {{"number", Op::greater_equal, first}, {"number", Op::less, first + (kBlockRows / 2)}});
  });
  EXPECT_TRUE(are_rows(shares.records(), 0, 6 * kBlockRows));
  EXPECT_EQ(computed, 6);
}

TEST_F(Compute, ACycleIsAnErrorOnOneThreadOrAcrossMany) {
  const auto reading = [&](std::string other) {
    return [this, other = std::move(other)](std::size_t partition) {
      store.find(other)->count();
      return partition_rows(partition);
    };
  };
  const Dataset itself = store.dataset<Row>("itself", 1, reading("itself"));
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "cycle: itself/0 needs itself/0",
                    [&] { itself.count(); }));
  const std::vector<Dataset> pair{store.dataset<Row>("hen", 5, reading("egg")),
                                  store.dataset<Row>("egg", 5, reading("hen"))};
  on_threads(4, [&](std::size_t number) {
    EXPECT_TRUE(fails(ErrorCode::invalid_argument, "cycle", [&] { pair[number % 2].count(); }));
  });
}

TEST_F(Compute, ARecomputedPartitionWithAnotherRowCountIsAnError) {
  const Dataset rows =
      store.dataset<Row>("rows", 1, [&](std::size_t) { return Rows(0, 10 + computed++); },
                         {.level = Level::memory_only});
  EXPECT_EQ(rows.count(), 10U);
  store.evict(kLimit);
  EXPECT_TRUE(fails(ErrorCode::lost, "rows/0 was lost, and computing it again gave 11 rows",
                    [&] { rows.count(); }));
}

TEST_F(Compute, AMemoryOnlyPartitionThatDoesNotFitIsReadInFullAndNotKept) {
  const std::int64_t count = kTooMany;
  const auto large = [&](std::size_t) { return Rows(0, count); };
  const auto rows = store.dataset<Row>("rows", 1, large, {.level = Level::memory_only});
  EXPECT_EQ(rows.count(), count);
  EXPECT_TRUE(are_rows(rows.records(), 0, count));
  EXPECT_EQ(store.stats().memory_used + store.stats().disk_used, 0U);

  StoreOptions changed = options();
  changed.disk_limit = 0;
  reopen(changed);
  const Dataset diskless = store.dataset<Row>("rows", 1, large, {.level = Level::memory_only});
  EXPECT_TRUE(fails(ErrorCode::disk_full, "rows/0 fits neither", [&] { diskless.count(); }));
}

TEST_F(Compute, AWaiterIsInterruptedOnItsOwnThreadAndTheComputationGoesOn) {
  std::atomic<bool> interrupted = false;
  const Dataset rows = store.dataset<Row>("rows", 1, [&](std::size_t partition) {
    ++computed;
    EXPECT_TRUE(eventually([&] { return interrupted.load(); }));
    return partition_rows(partition);
  });
  const std::jthread leader([&] { EXPECT_EQ(rows.count(), kBlockRows); });
  ASSERT_TRUE(eventually([&] { return computed == 1; }));
  const auto interrupt = [](const Progress&) { throw std::out_of_range("Ctrl-C"); };
  EXPECT_THROW(rows.block(0, {.on_progress = interrupt}), std::out_of_range);
  interrupted = true;
}

TEST_F(Compute, AnInterruptStopsWorkersAndWhatTheyAreReading) {
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> worker_started = false;
  const Dataset endless =
      store.dataset<Row>("endless", 1, [](std::size_t) { return Rows(0, std::int64_t{1} << 60); });
  const Dataset rows = store.dataset<Row>("rows", 2, [&](std::size_t partition) {
    if (std::this_thread::get_id() == caller) {
      EXPECT_TRUE(eventually([&] { return worker_started.load(); }));
    } else {
      worker_started = true;
      endless.count();
    }
    return partition_rows(partition);
  });
  const auto interrupt = [&](const Progress&) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    if (worker_started) {
      throw std::out_of_range("Ctrl-C");
    }
  };
  EXPECT_THROW(rows.count({}, {.on_progress = interrupt}), std::out_of_range);
  EXPECT_EQ(endless.bytes(), 0U);
}

TEST_F(Compute, ClosingTheStoreStopsAComputation) {
  const Dataset endless = store.dataset<Row>("endless", 1, [&](std::size_t) {
    ++computed;
    return Rows(0, std::int64_t{1} << 60);
  });
  const std::jthread reader(
      [&] { EXPECT_TRUE(fails(ErrorCode::closed, "closed", [&] { endless.count(); })); });
  ASSERT_TRUE(eventually([&] { return computed == 1; }));
  store.close();
}

TEST_F(Compute, ASlowDiskBlocksNobodyElse) {
  put_blocks("other", 1, Level::memory_only);
  put_blocks("spilling", 1);
  std::atomic<bool> writing = false;
  std::atomic<bool> served = false;
  files->set_hook([&](FaultyFileSystem::Operation operation, const std::string&) {
    if (operation == FaultyFileSystem::Operation::append) {
      writing = true;
      EXPECT_TRUE(eventually([&] { return served.load(); }));
    }
  });
  const std::jthread evicting([&] { store.evict(1); });
  ASSERT_TRUE(eventually([&] { return writing.load(); }));
  EXPECT_TRUE(are_rows(store.get({"spilling", 0})->records<Row>(), 0, kBlockRows));
  EXPECT_TRUE(store.get({"other", 0}));
  put_blocks("new", 1);
  EXPECT_TRUE(store.remove({"spilling", 0}));
  served = true;
}

TEST_F(Compute, ThreadsThatDoEverythingAtOnceGetOnlyRightAnswers) {
  const std::vector<DatasetOf<Row>> datasets{lazy("dropping", 10, Level::memory_only),
                                             lazy("spilling", 10)};
  std::atomic<std::int64_t> balance = 0;
  const std::uint64_t listener = store.add_listener([&](const BlockEvent& event) {
    using Kind = BlockEvent::Kind;
    balance += event.kind == Kind::stored ? 1 : 0;
    balance -= event.kind == Kind::dropped || event.kind == Kind::removed ? 1 : 0;
  });
  on_threads(6, [&](std::size_t number) {
    std::mt19937 random(number);
    ExecutionMemory execution = store.execution_memory();
    for (int step = 0; step < 60; ++step) {
      const std::size_t partition = random() % 8;
      const BlockId id("loose", partition);
      const std::int64_t first = static_cast<std::int64_t>(partition) * kBlockRows;
      switch (random() % 8) {
        case 0:
          store.put(id, partition_rows(partition), static_cast<Level>(random() % 3));
          break;
        case 1:
          store.remove(id);
          break;
        case 2:
          if (const std::optional<Block> block = store.get(id)) {
            EXPECT_TRUE(are_rows(block->records<Row>(), first, kBlockRows));
          }
          break;
        case 3:
          EXPECT_TRUE(are_rows(
              store.get_or_compute(id, [&] { return partition_rows(partition); }).records<Row>(),
              first, kBlockRows));
          break;
        case 4:
          EXPECT_EQ(datasets[partition % 2].sum("number"), Scalar(sum_below(10 * kBlockRows)));
          break;
        case 5:
          store.persist("replaced", Rows(0, 2 * kBlockRows), {.replace = true});
          break;
        case 6:
          store.set_memory_limit(kLimit / (1 + (partition % 2)));
          break;
        default:
          if (!execution.grow(kLimit / 16)) {
            execution.shrink(execution.bytes());
          }
      }
    }
  });
  store.remove_listener(listener);
  EXPECT_EQ(balance, store.stats().blocks);
}

}  // namespace
}  // namespace colstash::testing
