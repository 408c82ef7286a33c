// Memory holds the columns that are in use, of a dataset that is far larger than it.
#include <numeric>
#include <random>

#include "blockstore/read/dataset_scan.h"
#include "blockstore/store_fixture.h"
#include "colstash/detail/stager.h"
#include "serde/column/column_filling.h"

namespace colstash::testing {
namespace {

constexpr std::size_t kColumns = 50;
constexpr std::size_t kRowsInBlock = 1024;
constexpr std::uint64_t kBlockBytes = kColumns * kRowsInBlock * sizeof(std::int64_t);
constexpr std::size_t kBlocks = 10 * kLimit / kBlockBytes;

std::string column(std::size_t number) {
  return detail::message("c", number);
}

class HotColumns : public StoreTest {
 protected:
  void TearDown() override {
    for (const std::string& path : files->files()) {
      if (path.starts_with("/saved")) {
        files->remove(path);
      }
    }
    StoreTest::TearDown();
  }

  // Each block is one chunk of noise.
  Dataset make(const std::string& name, std::size_t blocks = kBlocks,
               Level level = Level::memory_and_disk) {
    Schema schema{.type = Type::record};
    for (std::size_t number = 0; number < kColumns; ++number) {
      schema.children.push_back({.name = column(number), .type = Type::int64});
    }
    std::mt19937_64 random(blocks);
    for (std::size_t partition = 0; partition < blocks; ++partition) {
      BlockWriter writer(schema);
      detail::Stager(writer).stage(kRowsInBlock, [&](Column& root, std::size_t count) {
        for (std::size_t value = 0; value < kColumns * count; ++value) {
          detail::buffers_of(root.child(value % kColumns)).values.push(random());
        }
      });
      std::vector<std::byte> bytes;
      writer.finish().value().write(
          [&](auto some) { bytes.insert(bytes.end(), some.begin(), some.end()); });
      std::span<const std::byte> rest = bytes;
      store.adopt(
          {name, partition},
          [&](std::span<std::byte> room) {
            const std::size_t size = std::min(room.size(), rest.size());
            std::ranges::copy(rest.first(size), room.begin());
            rest = rest.subspan(size);
            return size;
          },
          level);
    }
    return store.find(name).value();
  }

  // Sums some columns in turn, and returns the bytes that this read from files.
  std::uint64_t query(const Dataset& dataset, std::initializer_list<std::size_t> numbers) {
    const std::uint64_t before = files->bytes_read;
    for (const std::size_t number : numbers) {
      const Scalar sum = dataset.sum(column(number));
      EXPECT_EQ(sum, sums.try_emplace({dataset.name(), number}, sum).first->second);
    }
    return files->bytes_read - before;
  }

  ::testing::AssertionResult settles(const Dataset& dataset,
                                     std::initializer_list<std::size_t> numbers) {
    constexpr int kPasses = 8;
    for (int pass = 0; pass < 2 * kPasses && query(dataset, numbers) != 0; ++pass) {
    }
    const std::uint64_t disk_hits = store.stats().disk_hits;
    std::uint64_t bytes = 0;
    for (int pass = 0; pass < kPasses; ++pass) {
      bytes += query(dataset, numbers);
    }
    if (bytes != 0 || store.stats().disk_hits != disk_hits) {
      return ::testing::AssertionFailure() << bytes << " bytes were still read";
    }
    return ::testing::AssertionSuccess();
  }

  Dataset saved_and_loaded(std::size_t blocks = kBlocks) {
    const Dataset made = make("made", blocks);
    made.save("/saved");
    made.unpersist();
    return store.load("/saved");
  }

  std::map<std::pair<std::string, std::size_t>, Scalar> sums;
};

TEST_F(HotColumns, TakeTheRoomOfWholeBlocksThatAreLittleUsed) {
  const Dataset wide = make("wide");
  ASSERT_GT(blocks_in_memory("wide"), 0U);
  EXPECT_TRUE(settles(wide, {3, 40}));
}

TEST_F(HotColumns, ComeFromASavedDatasetAndAreReadOnlyOnceForIt) {
  const Dataset wide = saved_and_loaded();
  const std::uint64_t first = query(wide, {7});
  EXPECT_LT(first, 3 * wide.bytes() / kColumns / 2);
  EXPECT_EQ(wide.stats().memory_used, 0U);
  EXPECT_EQ(query(wide, {7}), first);
  EXPECT_EQ(query(wide, {7}), 0U);
  EXPECT_GT(wide.stats().memory_used, wide.bytes() / kColumns);
}

TEST_F(HotColumns, GiveWayWhenOthersComeIntoUse) {
  const Dataset wide = saved_and_loaded();
  EXPECT_TRUE(settles(wide, {0, 1}));
  EXPECT_TRUE(settles(wide, {10, 20}));
  EXPECT_TRUE(settles(wide, {20, 29}));
}

TEST_F(HotColumns, AreNotKeptOutByWhatWasOnceInUse) {
  const Dataset wide = saved_and_loaded();
  query(wide, {2, 3, 2, 3, 2, 3});
  const ScanOptions every_column{.filter = {{column(0), Op::is_not_null}}};
  for (int glance = 0; glance < 3; ++glance) {
    wide.scan(every_column).next();
  }
  EXPECT_TRUE(settles(wide, {4, 5}));
}

TEST_F(HotColumns, NoPassOverEverythingReadsABlockTwice) {
  const Dataset wide = saved_and_loaded(12);
  for (int pass = 0; pass < 4; ++pass) {
    const std::uint64_t before = files->bytes_read;
    for (Scan everything = wide.scan(); everything.next() != nullptr;) {
    }
    EXPECT_LT(files->bytes_read - before, 12 * kBlockBytes + kBlockBytes / 2) << pass;
  }
}

TEST_F(HotColumns, OutlastAPassOverEverythingAndOverOtherColumns) {
  const Dataset wide = saved_and_loaded();
  ASSERT_TRUE(settles(wide, {0, 1}));
  for (Scan everything = wide.scan(); everything.next() != nullptr;) {
  }
  EXPECT_EQ(query(wide, {0, 1}), 0U);
  query(wide, {5, 6, 7, 8, 9});
  EXPECT_EQ(query(wide, {0, 1}), 0U);
}

TEST_F(HotColumns, OutlastAPassOverEverythingInAnotherOrder) {
  const Dataset wide = saved_and_loaded();
  ASSERT_TRUE(settles(wide, {0, 1}));
  std::vector<std::size_t> backwards(kBlocks);
  std::iota(backwards.rbegin(), backwards.rend(), std::size_t{0});
  for (Scan all = detail::with_partitions(wide, backwards).scan(); all.next() != nullptr;) {
  }
  EXPECT_EQ(query(wide, {0, 1}), 0U);
}

TEST_F(HotColumns, ThatDoNotAllFitKeepAStablePart) {
  const Dataset wide = saved_and_loaded();
  const std::uint64_t all = query(wide, {0, 1, 2, 3, 4, 5});
  for (int pass = 0; pass < 6; ++pass) {
    query(wide, {0, 1, 2, 3, 4, 5});
  }
  EXPECT_LT(query(wide, {0, 1, 2, 3, 4, 5}), all * 2 / 3);
}

TEST_F(HotColumns, AreNotKeptAtTheLevelDiskOnly) {
  const Dataset wide = make("wide", 4, Level::disk_only);
  const std::uint64_t first = query(wide, {0});
  query(wide, {0, 0});
  EXPECT_EQ(query(wide, {0}), first);
  EXPECT_EQ(wide.stats().memory_used, 0U);
}

TEST_F(HotColumns, AreNotReadAgainWhenTheirBlockComesBackWhole) {
  const Dataset wide = saved_and_loaded(1);
  ASSERT_TRUE(settles(wide, {0, 1, 2, 3, 4}));
  const std::uint64_t before = files->bytes_read;
  for (Scan everything = wide.scan(); everything.next() != nullptr;) {
  }
  EXPECT_EQ(location({"saved", 0}), Location::memory);
  EXPECT_LT(files->bytes_read - before, kBlockBytes * (kColumns - 4) / kColumns);
  EXPECT_EQ(query(wide, {0, 30}), 0U);
}

TEST_F(HotColumns, AreEvictedForTheHostAndGoWithTheirDataset) {
  const Dataset wide = saved_and_loaded();
  const std::uint64_t idle = store.stats().memory_used;
  ASSERT_TRUE(settles(wide, {0}));
  EXPECT_EQ(store.stats().memory_used - idle, wide.stats().memory_used);
  EXPECT_GT(store.evict(kLimit), 0U);
  EXPECT_EQ(store.stats().memory_used, idle);
  EXPECT_TRUE(settles(wide, {0}));
}

TEST_F(HotColumns, AreSharedByManyThreads) {
  const Dataset wide = make("wide");
  const std::vector<Scalar> expected{wide.sum(column(0)), wide.sum(column(1))};
  on_threads(4, [&](std::size_t thread) {
    for (std::size_t pass = 0; pass < 6; ++pass) {
      EXPECT_EQ(wide.sum(column(thread % 2)), expected[thread % 2]);
      store.evict(thread == 0 ? kLimit / 8 : 0);
    }
  });
}

}  // namespace
}  // namespace colstash::testing
