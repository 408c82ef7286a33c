// What stays in memory, and sharing the budget with a host.
#include <algorithm>
#include <chrono>
#include <map>
#include <stdexcept>
#include <thread>

#include "blockstore/store_fixture.h"
#include "memory/budget.h"

namespace colstash::testing {
namespace {

// Of a block that has a file, a read of one column would keep only that column in memory.
std::int64_t sum_of_whole_rows(const Dataset& dataset) {
  if (dataset.level() == Level::memory_only) {
    return dataset.sum("number").as_int64();
  }
  std::int64_t sum = 0;
  for (const Row& row : dataset.records<Row>()) {
    sum += row.number;
  }
  return sum;
}

class Eviction : public StoreTest {
 protected:
  /// The share of block reads that `pass` is served from memory, once it has run `warm_ups` times.
  double hit_share(int warm_ups, const std::function<void()>& pass) {
    for (int round = 0; round < warm_ups; ++round) {
      pass();
    }
    const Stats before = store.stats();
    pass();
    pass();
    const Stats after = store.stats();
    const auto hits = static_cast<double>(after.hits - before.hits);
    const auto others = after.disk_hits + after.misses - before.disk_hits - before.misses;
    return hits / (hits + static_cast<double>(others));
  }

  void sum_every_dataset() {
    for (const Dataset& dataset : store.datasets()) {
      const auto rows = static_cast<std::int64_t>(dataset.partitions()) * kBlockRows;
      ASSERT_EQ(sum_of_whole_rows(dataset), sum_below(rows));
    }
  }

  /// Computes partitions of kBlockRows, each taking a second longer if `is_dear` says so.
  Dataset with_dear_blocks(const std::string& name, std::size_t partitions, Level level,
                           const std::function<bool(std::size_t)>& is_dear) {
    const auto compute = [=](std::size_t partition) {
      std::this_thread::sleep_for(std::chrono::seconds(is_dear(partition) ? 1 : 0));
      return partition_rows(partition);
    };
    return store.dataset<Row>(name, partitions, compute, {.level = level});
  }

  void use_one_thread() {
    StoreOptions changed = options();
    changed.threads = 1;
    reopen(changed);
  }
};

TEST_F(Eviction, ALoopOverTwiceTheBudgetKeepsAStablePartWithOneDatasetOrMany) {
  for (const std::size_t datasets : {1, 2, 8}) {
    use_one_thread();
    for (std::size_t number = 0; number < datasets; ++number) {
      put_blocks("rows" + std::to_string(number), 32 / datasets);
    }
    EXPECT_GE(hit_share(2, [&] { sum_every_dataset(); }), 0.4) << datasets;
    const std::uint64_t spills = store.stats().spills;
    sum_every_dataset();
    EXPECT_EQ(store.stats().spills, spills);
    EXPECT_EQ(store.stats().overdraft_peak, 0U);
  }
}

TEST_F(Eviction, SoDoesALoopThatComputesWhatWasDropped) {
  use_one_thread();
  lazy("first", 16, Level::memory_only);
  lazy("second", 16, Level::memory_only);
  EXPECT_GE(hit_share(2, [&] { sum_every_dataset(); }), 0.4);
  EXPECT_EQ(store.stats().disk_peak, 0U);
}

TEST_F(Eviction, SoDoesAHostThatPutsWhatItMissesAndThenReadsIt) {
  int misses = 0;
  const auto pass = [&] {
    misses = 0;
    for (int number = 0; number < 32; ++number) {
      const BlockId id("rows" + std::to_string(number), 0);
      if (!store.get(id)) {
        ++misses;
        ASSERT_TRUE(store.put(id, partition_rows(0), Level::memory_only).stored());
        ASSERT_TRUE(store.get(id));
      }
    }
  };
  for (int round = 0; round < 4; ++round) {
    pass();
  }
  EXPECT_LE(misses, 19);
}

TEST_F(Eviction, ANewWorkingSetDisplacesADeadOne) {
  for (const Level level : {Level::memory_and_disk, Level::memory_only}) {
    use_one_thread();
    const Dataset dead = lazy("dead", 14, level);
    hit_share(2, [&] { sum_of_whole_rows(dead); });
    const Dataset live = lazy("live", 11, level);
    EXPECT_EQ(hit_share(3, [&] { sum_of_whole_rows(live); }), 1.0);
  }
}

TEST_F(Eviction, OneScanDoesNotFlushWhatIsInUse) {
  use_one_thread();
  const Dataset hot = lazy("hot", 9);
  hit_share(1, [&] { sum_of_whole_rows(hot); });
  sum_of_whole_rows(lazy("once", 48));
  EXPECT_EQ(blocks_in_memory("hot"), 9U);
}

TEST_F(Eviction, NorDoesPersistingMoreThanFits) {
  use_one_thread();
  const Dataset hot = lazy("hot", 9);
  hit_share(1, [&] { sum_of_whole_rows(hot); });
  store.persist("large", Rows(0, kTooMany));
  EXPECT_EQ(blocks_in_memory("hot"), 9U);
}

TEST_F(Eviction, AWorkingSetThatFitsStaysFromItsFirstPass) {
  use_one_thread();
  const Dataset dead = lazy("dead", 12);
  hit_share(2, [&] { sum_of_whole_rows(dead); });
  const Dataset live = lazy("live", 11);
  EXPECT_EQ(hit_share(1, [&] { sum_of_whole_rows(live); }), 1.0);
}

TEST_F(Eviction, ABlockThatTookLongToComputeIsNotComputedAgain) {
  use_one_thread();
  int dear_computations = 0;
  const Dataset rows = with_dear_blocks("rows", 32, Level::memory_only, [&](std::size_t partition) {
    dear_computations += partition == 25 ? 1 : 0;
    return partition == 25;
  });
  hit_share(1, [&] { sum_of_whole_rows(rows); });
  EXPECT_EQ(dear_computations, 1);
}

TEST_F(Eviction, TheTimeThatASourceTookIsNoPartOfWhatADerivedBlockCosts) {
  use_one_thread();
  const Dataset source =
      with_dear_blocks("source", 1, Level::memory_only, [](std::size_t) { return true; });
  const auto derive = [&](std::size_t partition) { return source.block(partition).records<Row>(); };
  store.dataset<Row>("derived", 1, derive, {.level = Level::memory_only}).count();
  store.evict(1);
  EXPECT_EQ(location({"source", 0}), Location::memory);
  EXPECT_EQ(blocks_in_memory("derived"), 0U);
}

TEST_F(Eviction, OnlyBlocksThatLoseNothingByItBorrowUnusedHeadroom) {
  constexpr std::uint64_t kLarger = 8 * kLimit;
  highest_limit = kLarger;
  for (const Level level : {Level::memory_and_disk, Level::memory_only}) {
    StoreOptions changed = options();
    changed.memory_limit = kLarger;
    reopen(changed);
    for (std::size_t partition = 0; partition < 600; ++partition) {
      ASSERT_TRUE(
          store.put({std::to_string(partition), 0}, Rows(0, kBlockRows / 4), level).stored());
    }
    EXPECT_EQ(store.stats().memory_used > kLarger - (kLarger / 20), level != Level::memory_only);
    EXPECT_EQ(store.stats().overdraft_peak, 0U);
  }
}

TEST_F(Eviction, SkipsPinnedBlocks) {
  put_blocks("old", 4, Level::memory_only);
  const Block pinned = *store.get({"old", 0});
  for (int number = 0; number < 20; ++number) {
    put_blocks("new" + std::to_string(number), 1, Level::memory_only);
  }
  EXPECT_EQ(location({"old", 0}), Location::memory);
  EXPECT_EQ(blocks_in_memory("old"), 1U);
  EXPECT_EQ(location({"new19", 0}), Location::memory);
  EXPECT_EQ(location({"new18", 0}), Location::memory);
}

TEST_F(Eviction, AnOnlyCopyIsDroppedNeitherForABlockThatCanSpillNorForAReader) {
  put_blocks("only", 13, Level::memory_only);
  put_blocks("spilling", 8);
  store.put({"large", 0}, Rows(0, rows_in(kLimit)));
  std::vector<Scan> readers;
  for (int number = 0; number < 30; ++number) {
    ASSERT_NE(readers.emplace_back(store.get({"large", 0})->scan()).next(), nullptr);
  }
  EXPECT_GT(store.stats().overdraft, 0U);
  EXPECT_EQ(blocks_in_memory("only"), 13U);
}

TEST_F(Eviction, OnlyCopiesGoLeastRecentlyUsedFirstHoweverOftenTheyWereRead) {
  constexpr std::size_t kOld = 10;
  put_blocks("old", kOld, Level::memory_only);
  for (std::size_t read = 0; read < 2 * kOld; ++read) {
    ASSERT_TRUE(store.get({"old", read % kOld}).has_value());
  }
  const Dataset newer = store.persist("new", Rows(0, kBlockRows), {.level = Level::memory_only});
  for (std::size_t partition = 0; partition < kOld; ++partition) {
    ASSERT_GT(store.evict(1), 0U);
    EXPECT_EQ(blocks_in_memory("old"), kOld - partition - 1);
    EXPECT_NE(location({"old", partition}), Location::memory);
  }
  EXPECT_TRUE(are_rows(newer.records<Row>(), 0, kBlockRows));
}

TEST_F(Eviction, ADerivedDatasetDoesNotDropTheOnlyCopyOfItsSource) {
  use_one_thread();
  put_blocks("source", 14, Level::memory_only);
  const Dataset source = store.find("source").value();
  const auto derive = [&](std::size_t partition) { return source.block(partition).records<Row>(); };
  const Dataset derived = store.dataset<Row>("derived", 14, derive, {.level = Level::memory_only});
  EXPECT_EQ(derived.sum("number"), Scalar(sum_below(14 * kBlockRows)));
  EXPECT_EQ(blocks_in_memory("source"), 14U);
}

TEST_F(Eviction, ASpilledBlockReturnsWhenThereIsRoomAndFreesItsFile) {
  put_blocks("rows", 3);
  EXPECT_GT(store.evict(kLimit), 0U);
  EXPECT_EQ(store.find("rows")->count(), 3 * kBlockRows);
  EXPECT_EQ(blocks_in_memory("rows"), 0U);
  EXPECT_TRUE(are_rows(store.find("rows")->records<Row>(), 0, 3 * kBlockRows));
  EXPECT_EQ(blocks_in_memory("rows"), 3U);
  EXPECT_EQ(store.stats().promotions, 3U);
  EXPECT_EQ(store.stats().disk_used, 0U);
}

TEST_F(Eviction, ExportedArraysPinOnlyAShareOfTheBudget) {
  std::vector<std::uint64_t> noise(kLimit / 16 / 8);
  std::ranges::generate(noise, std::mt19937_64(5));
  std::vector<OwnedArrowArray> batches;
  for (std::size_t partition = 0; partition < 12; ++partition) {
    store.put({"noise", partition}, noise);
  }
  ArrowScan scan(store.find("noise")->scan());
  while (OwnedArrowArray batch = scan.next()) {
    batches.push_back(std::move(batch));
  }
  EXPECT_GE(store.stats().pins, 1U);
  store.evict(kLimit);
  EXPECT_LE(store.stats().datasets.at("noise").memory_used, kLimit / 4);
}

using Embedding = Eviction;

TEST_F(Embedding, ExecutionEvictsStorageDownToTheProtectedShare) {
  put_blocks("rows", 14);
  const std::uint64_t block_bytes = store.get({"rows", 0}).value().bytes();
  ExecutionMemory execution = store.execution_memory();
  EXPECT_FALSE(execution.grow(kLimit * 3 / 4));
  EXPECT_EQ(store.stats().evictions, 0U);
  ASSERT_TRUE(execution.grow(kLimit / 2));
  EXPECT_EQ(store.stats().execution_memory, kLimit / 2);
  EXPECT_GT(store.stats().memory_used + block_bytes, kLimit);  // no block more would fit
  EXPECT_FALSE(execution.grow(kLimit / 8));
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "execution", [&] { execution.shrink(kLimit); }));
  execution.shrink(kLimit / 4);
  EXPECT_EQ(store.stats().execution_memory, kLimit / 4);
  EXPECT_TRUE(are_rows(store.find("rows")->records<Row>(), 0, 14 * kBlockRows));
}

TEST_F(Embedding, StorageNeverTakesFromExecution) {
  ExecutionMemory execution = store.execution_memory();
  ASSERT_TRUE(execution.grow(kLimit));
  auto refused = store.put({"rows", 0}, partition_rows(0), Level::memory_only);
  ASSERT_FALSE(refused.stored());
  EXPECT_TRUE(are_rows(refused.records(), 0, kBlockRows));
  put_blocks("rows", 2);
  EXPECT_TRUE(are_rows(store.find("rows")->records<Row>(), 0, 2 * kBlockRows));
  EXPECT_EQ(store.stats().execution_memory, kLimit);
}

TEST_F(Embedding, ALoweredLimitEvictsAtOnceAndPinnedBlocksWhenReleased) {
  use_one_thread();  // The scratch of other readers may take the room that a block would return to.
  put_blocks("rows", 12);
  std::vector<Block> pinned;
  for (std::size_t partition = 0; partition < 6; ++partition) {
    pinned.push_back(*store.get({"rows", partition}));
  }
  store.set_memory_limit(kLimit / 4);
  EXPECT_EQ(blocks_in_memory("rows"), 6U);
  pinned.clear();
  EXPECT_LE(store.stats().memory_used, kLimit / 4);
  store.set_memory_limit(kLimit);
  sum_every_dataset();
  EXPECT_EQ(blocks_in_memory("rows"), 12U);
}

TEST_F(Embedding, AHostsManagerIsChargedEveryByteAndItsRefusalsEvict) {
  const auto host = std::make_shared<detail::Budget>(kLimit);
  StoreOptions changed = options();
  changed.memory_limit = 0;
  changed.memory_manager = host;
  reopen(changed);
  ASSERT_TRUE(host->reserve(kLimit / 2));
  put_blocks("rows", 20);
  sum_every_dataset();
  EXPECT_EQ(store.memory_limit(), kLimit);
  EXPECT_GT(blocks_in_memory("rows"), 3U);
  EXPECT_EQ(host->used(), (kLimit / 2) + store.stats().memory_used);
  store.close();
  EXPECT_EQ(host->used(), kLimit / 2);
}

TEST_F(Embedding, AHostsManagerMayCallBackIntoTheStore) {
  struct Host final : MemoryManager {
    bool reserve(std::uint64_t bytes) override {
      while (!budget.reserve(bytes)) {
        if (evicting.exchange(true)) {
          return false;
        }
        const bool freed = store->evict(bytes) != 0;
        evicting = false;
        if (!freed) {
          return false;
        }
        ++evictions;
      }
      return true;
    }
    void release(std::uint64_t bytes) noexcept override { budget.release(bytes); }
    std::uint64_t limit() const noexcept override { return kLimit; }

    detail::Budget budget{kLimit / 2};
    Store* store = nullptr;
    std::atomic<bool> evicting = false;
    std::atomic<int> evictions = 0;
  };
  const auto host = std::make_shared<Host>();
  host->store = &store;
  StoreOptions changed = options();
  changed.memory_manager = host;
  reopen(changed);
  put_blocks("rows", 20);
  sum_every_dataset();
  EXPECT_GT(host->evictions, 0);
}

TEST_F(Embedding, ListenersHearEachChangeInOrderAndMayCallTheStore) {
  using Kind = BlockEvent::Kind;
  std::map<std::string, std::vector<Kind>> heard;
  const std::uint64_t number = store.add_listener([&](const BlockEvent& event) {
    heard[event.block.id.to_string()].push_back(event.kind);
    EXPECT_EQ(event.block.rows, kBlockRows);
    EXPECT_EQ(location(event.block.id), event.block.location);
  });
  put_blocks("spills", 1);
  put_blocks("drops", 1, Level::memory_only);
  store.evict(kLimit);
  store.get({"spills", 0});
  store.remove({"spills", 0});
  store.remove_listener(number);
  put_blocks("unheard", 1);
  const decltype(heard) expected{
      {"spills/0", {Kind::stored, Kind::spilled, Kind::promoted, Kind::removed}},
      {"drops/0", {Kind::stored, Kind::dropped}}};
  EXPECT_EQ(heard, expected);
}

TEST_F(Embedding, AThrowingListenerBecomesAWarning) {
  store.add_listener([](const BlockEvent&) { throw std::runtime_error("deaf"); });
  put_blocks("rows", 1);
  EXPECT_EQ(warnings, std::vector<std::string>{"a listener threw: deaf"});
}

TEST_F(Embedding, StatsAreKeptInTotalAndByDataset) {
  put_blocks("a", 2);
  put_blocks("b", 1, Level::memory_only);
  const std::optional<Block> pinned = store.get({"a", 0});
  store.evict(kLimit);
  store.get({"b", 0});
  store.get({"unknown", 0});
  store.find("a")->count();

  const Stats stats = store.stats();
  const auto counts = [](const Usage& usage) {
    return std::vector{usage.blocks, usage.pins,      usage.hits,   usage.disk_hits,
                       usage.misses, usage.evictions, usage.spills, usage.drops};
  };
  using Counts = std::vector<std::uint64_t>;
  EXPECT_EQ(counts(stats.datasets.at("a")), (Counts{2, 1, 2, 1, 0, 1, 1, 0}));
  EXPECT_EQ(counts(stats.datasets.at("b")), (Counts{0, 0, 0, 0, 1, 1, 0, 1}));
  EXPECT_EQ(counts(stats), (Counts{2, 1, 2, 1, 2, 2, 1, 1}));
  EXPECT_EQ(stats.datasets.at("a").memory_used, pinned->bytes());
  EXPECT_EQ(stats.datasets.at("a").disk_used, stats.disk_used);
  EXPECT_EQ(stats.disk_used, files->contents(spill_files().at(0)).size());
  EXPECT_GT(stats.datasets.at("b").memory_peak, kLimit / 17);
  EXPECT_EQ(store.find("a")->bytes(), pinned->bytes() + stats.disk_used);
}

}  // namespace
}  // namespace colstash::testing
