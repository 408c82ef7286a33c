// Putting, getting and removing single blocks.
#include <algorithm>
#include <cstdlib>
#include <random>
#include <ranges>
#include <sstream>
#include <stdexcept>

#include "blockstore/store_fixture.h"

namespace colstash::testing {
namespace {

using Put = StoreTest;

OwnedArrowStream arrow_rows(std::int64_t first, std::int64_t count) {
  BlockWriter writer(schema_of<Row>());
  for (const Row& row : Rows(first, count)) {
    EXPECT_TRUE(writer.append(row));
  }
  return export_stream(writer.finish()->scan({.batch_rows = 1000}));
}

TEST_F(Put, ABlockIsChargedExactlyWhatItSaysItOccupies) {
  put_blocks("rows", 1);
  const std::optional<Block> block = store.get({"rows", 0});
  ASSERT_TRUE(block);
  EXPECT_EQ(block->count(), kBlockRows);
  EXPECT_EQ(block->bytes(), store.stats().memory_used);
  EXPECT_EQ(block->bytes(), store.find("rows")->bytes());
  EXPECT_TRUE(are_rows(block->records<Row>(), 0, kBlockRows));
  EXPECT_FALSE(store.get({"rows", 1}));
  EXPECT_FALSE(store.get({"other", 0}));
}

TEST_F(Put, ASecondPutKeepsTheFirstAndSaysSo) {
  Writer late = store.writer({"rows", 0}, schema_of<Row>());
  put_blocks("rows", 1);
  auto again = store.put({"rows", 0}, Rows(7, 1));
  EXPECT_TRUE(again.stored());
  EXPECT_TRUE(again.already_stored());
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "is stored", [&] { again.records(); }));
  ASSERT_TRUE(late.append(make_row(9)));
  EXPECT_EQ(late.commit(), PutStatus::already_stored);
  EXPECT_TRUE(are_rows(store.get({"rows", 0})->records<Row>(), 0, kBlockRows));
}

TEST_F(Put, ASecondWriterOfABlockDropsNoOtherForIt) {
  Writer early = store.writer({"rows", 0}, schema_of<Row>(), Level::memory_only);
  store.put({"rows", 0}, Rows(0, 3 * kBlockRows), Level::memory_only);
  put_blocks("kept", 10, Level::memory_only);
  Writer late = store.writer({"rows", 0}, schema_of<Row>(), Level::memory_only);
  for (Writer* writer : {&early, &late}) {
    for (const Row& row : Rows(0, 3 * kBlockRows)) {
      if (!writer->append(row)) {
        break;
      }
    }
    EXPECT_EQ(writer->commit(), PutStatus::already_stored);
    EXPECT_EQ(blocks_in_memory("kept"), 10U);
  }
}

TEST_F(Put, OneThatDoesNotFitHandsBackEveryRecordHavingReadEachOnce) {
  std::int64_t reads = 0;
  auto put =
      store.put({"big", 0}, Rows(0, kTooMany, [&](std::int64_t) { ++reads; }), Level::memory_only);
  ASSERT_FALSE(put.stored());
  EXPECT_LT(reads, kTooMany / 2);
  EXPECT_TRUE(are_rows(put.records(), 0, kTooMany));
  EXPECT_EQ(reads, kTooMany);
  EXPECT_FALSE(store.find("big"));
  EXPECT_EQ(store.stats().memory_used, 0U);
  EXPECT_EQ(store.stats().disk_peak, 0U);
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "only once", [&] { put.records(); }));
}

TEST_F(Put, AskingWhetherAnyRecordsCameBackSkipsNone) {
  auto records = store.put({"big", 0}, Rows(0, kTooMany), Level::memory_only).records();
  ASSERT_TRUE(records.begin() != records.end());
  EXPECT_TRUE(are_rows(records, 0, kTooMany));
}

// The sizes straddle the budget, so the refusal comes in the middle, at the last chunk or never.
TEST_F(Put, RecordsComeBackWhereverTheRefusalFalls) {
  reopen({.memory_limit = 128 * kKiB, .allocator = allocator});
  int refused = 0;
  for (std::int64_t count = 0; count < rows_in(160 * kKiB); count += 11) {
    auto put = store.put({"rows", 0}, Rows(0, count), Level::memory_only);
    if (put.stored()) {
      ASSERT_TRUE(are_rows(store.get({"rows", 0})->records<Row>(), 0, count));
      store.remove({"rows", 0});
    } else {
      ++refused;
      ASSERT_TRUE(are_rows(put.records(), 0, count));
    }
  }
  EXPECT_GT(refused, 5);
}

TEST_F(Put, ATemporaryOrStreamSourceIsHandedBackToo) {
  reopen({.memory_limit = 128 * kKiB, .allocator = allocator});
  std::mt19937_64 random(3);
  std::vector<std::uint64_t> numbers(30'000);
  std::stringstream text;
  for (std::uint64_t& number : numbers) {
    number = random();
    text << number << ' ';
  }
  auto from_vector = store.put({"a", 0}, std::vector(numbers), Level::memory_only);
  EXPECT_TRUE(std::ranges::equal(from_vector.records(), numbers));
  auto from_text =
      store.put({"b", 0}, std::views::istream<std::uint64_t>(text), Level::memory_only);
  EXPECT_TRUE(std::ranges::equal(from_text.records(), numbers));
}

TEST_F(Put, OneThatCannotFitDropsNoOtherBlock) {
  put_blocks("kept", 5, Level::memory_only);
  EXPECT_FALSE(store.put({"big", 0}, Rows(0, kTooMany), Level::memory_only).stored());
  EXPECT_EQ(blocks_in_memory("kept"), 5U);

  // With the store fuller than that, it takes the size of the source to know.
  put_blocks("more", 6, Level::memory_only);
  const auto sized = std::views::iota(0, int{kTooMany}) | std::views::transform(make_row);
  EXPECT_FALSE(store.put({"big", 0}, sized, Level::memory_only).stored());
  EXPECT_EQ(store.stats().drops, 0U);
}

TEST_F(Put, NeverDropsABlockOfItsOwnDataset) {
  std::size_t stored = 0;
  while (store.put({"rows", stored}, partition_rows(stored), Level::memory_only).stored()) {
    ASSERT_LT(++stored, 16U);
  }
  EXPECT_GE(stored, 13U);
  EXPECT_EQ(blocks_in_memory("rows"), stored);
}

TEST_F(Put, AThrowingSourcePublishesAndLeaksNothing) {
  for (const Level level : {Level::memory_only, Level::memory_and_disk, Level::disk_only}) {
    const auto trip = [](std::int64_t number) {
      if (number == 3 * kBlockRows) {
        throw std::out_of_range("mine");
      }
    };
    EXPECT_THROW(store.put({"rows", 0}, Rows(0, kTooMany, trip), level), std::out_of_range);
    EXPECT_TRUE(store.datasets().empty());
    EXPECT_EQ(store.stats().memory_used + store.stats().disk_used, 0U);
  }
}

TEST_F(Put, AnArrowStreamIsStoredOrHandedBackWhole) {
  ArrowPutResult put = store.put({"big", 0}, arrow_rows(0, kTooMany).get(), Level::memory_only);
  ASSERT_FALSE(put.stored());
  OwnedArrowStream returned;
  put.export_records(returned.get());
  EXPECT_TRUE(store.put({"big", 0}, returned.get()).stored());
  EXPECT_TRUE(are_rows(store.get({"big", 0})->records<Row>(), 0, kTooMany));
}

TEST_F(Put, AWritersBlockIsSeenOnlyOnceCommitted) {
  Writer writer = store.writer({"rows", 0}, schema_of<Row>());
  ASSERT_TRUE(writer.append(make_row(0)));
  EXPECT_EQ(writer.append_arrow(*ArrowReader(arrow_rows(1, 9)).next()), 9U);
  EXPECT_FALSE(store.contains({"rows", 0}));
  EXPECT_EQ(writer.commit(), PutStatus::stored);
  EXPECT_EQ(writer.rows(), 10U);
  EXPECT_TRUE(are_rows(store.get({"rows", 0})->records<Row>(), 0, 10));
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "rows/0", [&] { writer.append(make_row(10)); }));
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "rows/0", [&] { writer.commit(); }));
}

TEST_F(Put, APartitionTenTimesTheBudgetStreamsToDiskAndBackWithinIt) {
  put_blocks("small", 4);
  const std::int64_t count = rows_in(10 * kLimit);
  ASSERT_TRUE(store.put({"big", 0}, Rows(0, count)).stored());
  EXPECT_EQ(location({"big", 0}), Location::disk);
  EXPECT_EQ(blocks_in_memory("small"), 4U);
  EXPECT_TRUE(are_rows(store.get({"big", 0})->records<Row>(), 0, count));
  EXPECT_EQ(store.stats().overdraft_peak, 0U);
  EXPECT_EQ(store.stats().disk_used, store.get({"big", 0})->bytes());
}

TEST_F(Put, OneRecordOfAHundredMebibytesNeedsNoSetting) {
  Row huge{.number = 1, .noise = {}};
  for (std::int64_t piece = 0; huge.noise.size() < 100 * kKiB * kKiB; ++piece) {
    huge.noise += make_row(piece).noise;
  }
  const std::span<const Row> source(&huge, 1);
  Store by_default;
  for (Store* target : {&store, &by_default}) {
    ASSERT_TRUE(target->put({"huge", 0}, source).stored());
    EXPECT_TRUE(std::ranges::equal(target->get({"huge", 0})->records<Row>(), source));
  }
  EXPECT_EQ(by_default.stats().overdraft_peak, 0U);
  auto refused = store.put({"huge", 1}, source, Level::memory_only);
  ASSERT_FALSE(refused.stored());
  EXPECT_TRUE(std::ranges::equal(refused.records(), source));
}

TEST_F(Put, APartitionOfTwoAndAHalfGibibytesSpillsAndReturnsEveryRow) {
  if (std::getenv("COLSTASH_TEST_HUGE") == nullptr) {  // NOLINT(concurrency-mt-unsafe)
    GTEST_SKIP() << "set COLSTASH_TEST_HUGE=1 to write 2.5 GiB to the temporary directory";
  }
  constexpr std::uint64_t kBytes = 2560 * kKiB * kKiB;
  constexpr std::int64_t kCount = kBytes / 250;
  Store real({.memory_limit = 64 * kKiB * kKiB});
  ASSERT_TRUE(real.put({"huge", 0}, Rows(0, kCount)).stored());
  EXPECT_GE(real.stats().disk_used, kBytes);
  EXPECT_TRUE(are_rows(real.get({"huge", 0})->records<Row>(), 0, kCount));
}

TEST_F(Put, ADiskOnlyBlockNeverComesToMemory) {
  put_blocks("rows", 1, Level::disk_only);
  for (int pass = 0; pass < 4; ++pass) {
    EXPECT_TRUE(are_rows(store.get({"rows", 0})->records<Row>(), 0, kBlockRows));
  }
  EXPECT_EQ(store.stats().disk_hits, 4U);
  EXPECT_EQ(store.stats().datasets.at("rows").memory_peak, 0U);
}

TEST_F(Put, ManyOpenWritersAllSucceedAtADiskLevel) {
  std::vector<Writer> writers;
  for (std::size_t number = 0; number < 40; ++number) {
    writers.push_back(store.writer({"rows", number}, schema_of<Row>()));
  }
  for (const Row& row : Rows(0, kBlockRows)) {
    for (Writer& writer : writers) {
      ASSERT_TRUE(writer.append(row));
    }
  }
  for (std::size_t number = 0; number < writers.size(); ++number) {
    ASSERT_EQ(writers[number].commit(), PutStatus::stored);
    ASSERT_TRUE(are_rows(store.get({"rows", number})->records<Row>(), 0, kBlockRows));
  }
}

TEST_F(Put, RemovingAPinnedBlockHidesItAtOnceAndFreesItWithTheLastPin) {
  for (const Level level : {Level::memory_only, Level::disk_only}) {
    put_blocks("rows", 1, level);
    std::optional<Block> block = store.get({"rows", 0});
    EXPECT_TRUE(store.remove({"rows", 0}));
    EXPECT_FALSE(store.remove({"rows", 0}));
    EXPECT_FALSE(store.get({"rows", 0}));
    EXPECT_TRUE(store.datasets().empty());
    EXPECT_TRUE(are_rows(block->records<Row>(), 0, kBlockRows));
    EXPECT_EQ(store.stats().pins, 1U);
    block.reset();
    EXPECT_EQ(store.stats().memory_used + store.stats().disk_used, 0U);
  }
}

TEST_F(Put, OneWhoseEntryTheIndexHasNoRoomForIsHandedBack) {
  struct Host final : MemoryManager {
    bool reserve(std::uint64_t bytes) override {
      last_request = bytes;
      return bytes != refused_size;
    }
    void release(std::uint64_t /*bytes*/) noexcept override {}
    std::uint64_t limit() const noexcept override { return kLimit; }

    std::uint64_t last_request = 0;
    std::uint64_t refused_size = 0;
  };
  const auto host = std::make_shared<Host>();
  StoreOptions hosted = options();
  hosted.memory_manager = host;
  reopen(hosted);
  std::size_t partition = 0;
  while (store.stats().memory_used < kLimit * 5 / 8) {  // all of it is entries
    store.put({"rows", partition++}, Rows(0, 1), Level::disk_only);
  }
  host->refused_size = host->last_request;  // a put asks for its entry last

  auto put = store.put({"rows", partition}, Rows(0, 100), Level::memory_only);
  ASSERT_FALSE(put.stored());
  EXPECT_TRUE(are_rows(put.records(), 0, 100));
  EXPECT_TRUE(fails(ErrorCode::over_budget, "the index",
                    [&] { store.put({"rows", partition}, Rows(0, 1), Level::disk_only); }));
}

TEST_F(Put, BadNamesLevelsAndOptionsAreRefusedByName) {
  const ErrorCode code = ErrorCode::invalid_argument;
  EXPECT_TRUE(fails(code, "name", [&] { store.put({"", 0}, Rows(0, 1)); }));
  EXPECT_TRUE(fails(code, "partition -1", [&] { store.get({"rows", -1}); }));
  EXPECT_TRUE(fails(code, "'7'", [&] { store.put({"rows", 0}, Rows(0, 1), Level{7}); }));
  EXPECT_TRUE(fails(code, "'memory'", [] { parse_level("memory"); }));
  EXPECT_TRUE(fails(code, "protected_share", [] { const Store bad({.protected_share = 1.5}); }));
  EXPECT_EQ(parse_level(level_name(Level::disk_only)), Level::disk_only);
}

}  // namespace
}  // namespace colstash::testing
