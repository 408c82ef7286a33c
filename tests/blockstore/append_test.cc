#include <stdexcept>

#include "blockstore/read/snapshot.h"
#include "blockstore/store_fixture.h"
#include "colstash/arrow.h"

namespace colstash::testing {
namespace {

using Append = StoreTest;
using Numbers = std::vector<std::int64_t>;

template <class T>
std::vector<T> all(const Dataset& dataset) {
  std::vector<T> records;
  for (const T& record : dataset.records<T>()) {
    records.push_back(record);
  }
  return records;
}

std::uint64_t rows_of(Scan& scan) {
  std::uint64_t rows = 0;
  while (const Column* batch = scan.next()) {
    rows += batch->size();
  }
  return rows;
}

TEST_F(Append, AddsRowsForEveryHandleAndLeavesTheOldBlocksAlone) {
  const auto dataset = store.persist("rows", Rows(0, 100));
  const Dataset other = store.find("rows").value();
  const Block first = dataset.block(0);
  std::vector<BlockId> stored;
  const std::uint64_t listener =
      store.add_listener([&](const BlockEvent& event) { stored.push_back(event.block.id); });
  dataset.append(Rows(100, 50));
  store.remove_listener(listener);

  EXPECT_TRUE(are_rows(other.records<Row>(), 0, 150));
  EXPECT_EQ(stored, (std::vector<BlockId>{{"rows", 1}}));
  EXPECT_EQ(other.blocks()[0].pins, 1U);  // so it is the block that `first` holds
  EXPECT_EQ(other.stats().blocks, 2U);
  EXPECT_EQ(other.bytes(), first.bytes() + other.block(1).bytes());
}

TEST_F(Append, OfMoreThanTheBudgetSpills) {
  const auto dataset = store.persist("rows", Rows(0, 10));
  dataset.append(Rows(10, kTooMany));
  EXPECT_TRUE(are_rows(dataset.records(), 0, 10 + kTooMany));
  EXPECT_GT(dataset.stats().spills, 0U);
  EXPECT_EQ(dataset.stats().disk_used, store.stats().disk_used);
}

TEST_F(Append, ThatFailsAddsNothingAndKeepsNothing) {
  const auto dataset = store.persist("rows", Rows(0, 10));
  const auto break_late = [](std::int64_t number) {
    if (number == kTooMany) {
      throw std::runtime_error("the source broke");
    }
  };
  EXPECT_THROW(dataset.append(Rows(10, kTooMany, break_late)), std::runtime_error);
  dataset.appender(schema_of<Row>()).append(make_row(10));  // and is never committed
  dataset.append(Rows(10, 0));
  EXPECT_EQ(dataset.partitions(), 1U);
  EXPECT_TRUE(are_rows(dataset.records(), 0, 10));
  EXPECT_EQ(store.stats().disk_used, dataset.stats().disk_used);
}

TEST_F(Append, ThatDoesNotFitInMemoryNeverCostsTheOldRows) {
  const auto dataset = store.persist("rows", Rows(0, 10), {.level = Level::memory_only});
  std::int64_t rows = 10;
  EXPECT_TRUE(fails(ErrorCode::over_budget, "'rows'", [&] { dataset.append(Rows(10, kTooMany)); }));
  EXPECT_TRUE(fails(ErrorCode::over_budget, "", [&] {
    for (; rows < kTooMany; rows += 5) {
      dataset.append(Rows(rows, 5));
    }
  }));
  EXPECT_GT(rows, rows_in(kLimit / 4));
  EXPECT_TRUE(are_rows(dataset.records(), 0, rows));
}

TEST_F(Append, LeavesOpenReadsTheirRowsAndTypes) {
  const Dataset dataset = store.persist("numbers", std::vector<std::int32_t>{1, 2});
  const Dataset snapshot = detail::snapshot_of(dataset);
  Scan scan = dataset.scan();
  dataset.append(std::vector<double>{0.5});
  const std::vector<std::uint64_t> last{2};
  Scan taken = dataset.take(last);

  EXPECT_EQ(all<double>(dataset), (std::vector<double>{1, 2, 0.5}));
  EXPECT_EQ(rows_of(taken), 1U);
  EXPECT_EQ(rows_of(scan), 2U);
  EXPECT_EQ(scan.schema().children[0].type, Type::int32);
  EXPECT_EQ(snapshot.schema().type, Type::int32);
  EXPECT_EQ(snapshot.blocks().size(), 1U);
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "no row 2", [&] { snapshot.take(last); }));
}

TEST_F(Append, IsRefusedIfEitherSideHasAValueThatTheWiderTypeLacks) {
  const Numbers odd{1, (std::int64_t{1} << 53) + 1};
  const std::vector<double> half{0.5};
  const Dataset integers = store.persist("integers", odd);
  const Dataset doubles = store.persist("doubles", half);
  EXPECT_TRUE(fails(ErrorCode::type_mismatch, "cannot append to 'integers': its rows do not fit",
                    [&] { integers.append(half); }));
  EXPECT_TRUE(fails(ErrorCode::type_mismatch, "the new rows", [&] { doubles.append(odd); }));
  EXPECT_TRUE(fails(ErrorCode::type_mismatch, "holds both",
                    [&] { integers.append(std::vector<std::string>{"text"}); }));
  EXPECT_EQ(all<std::int64_t>(integers), odd);
  EXPECT_EQ(all<double>(doubles), half);
}

TEST_F(Append, ThatWidensChecksRowsWhichWereAppendedWhileItWasChecking) {
  const Dataset dataset = store.persist("numbers", Numbers{1}, {.level = Level::disk_only});
  DatasetWriter doubles = dataset.appender(schema_of<double>());
  doubles.append(0.5);
  const std::string old_file = spill_files().at(0);
  bool overtaken = false;
  files->set_hook([&](FaultyFileSystem::Operation /*operation*/, const std::string& path) {
    if (path == old_file && !std::exchange(overtaken, true)) {
      dataset.append(Numbers{(std::int64_t{1} << 53) + 1});
    }
  });
  EXPECT_TRUE(fails(ErrorCode::type_mismatch, "its rows do not fit", [&] { doubles.commit(); }));
  files->set_hook(nullptr);
  EXPECT_EQ(all<std::int64_t>(dataset).size(), 2U);
}

TEST_F(Append, TakesTheDatasetsOwnRowsAsRecordsOrAsArrow) {
  const auto rows = store.persist("rows", Rows(0, 3));
  rows.append(rows.records());
  rows.append(export_stream(rows.scan()).get());
  EXPECT_EQ(all<Row>(rows).size(), 12U);
  EXPECT_EQ(rows.schema(), schema_of<Row>());

  const auto numbers = store.persist("numbers", Numbers{1, 2});
  numbers.append(export_stream(numbers.scan()).get());
  EXPECT_EQ(all<std::int64_t>(numbers), (Numbers{1, 2, 1, 2}));

  const Dataset table = store.persist("table", export_stream(rows.scan({.limit = 3})).get());
  table.append(Rows(3, 2));
  EXPECT_TRUE(are_rows(table.records<Row>(), 0, 5));
}

TEST_F(Append, ToAComputedDatasetIsNeverDroppedOrComputed) {
  const auto dataset = lazy("rows", 4, Level::memory_only);
  dataset.append(partition_rows(4));
  EXPECT_LE(computed, 1);
  store.evict(kLimit);
  EXPECT_TRUE(are_rows(dataset.records(), 0, 5 * kBlockRows));

  const std::size_t last = dataset.partitions() - 1;
  store.remove({"rows", last});
  EXPECT_TRUE(fails(ErrorCode::lost, "rows/", [&] { dataset.block(last); }));
}

TEST_F(Append, KeepsItsWiderTypesWhenOldPartitionsAreComputedAgain) {
  for (const bool declared : {false, true}) {
    const Dataset dataset = store.dataset(
        "numbers", 2,
        [](std::size_t partition, PartitionOutput& output) {
          partition == 0 ? output.write(std::vector<std::int32_t>{7}) : output.write_nothing();
        },
        {.level = Level::memory_only,
         .replace = true,
         .schema = declared ? std::optional(schema_of<std::int32_t>()) : std::nullopt});
    dataset.append(std::vector<double>{0.5});
    store.evict(kLimit);
    EXPECT_EQ(all<double>(dataset), (std::vector<double>{7, 0.5}));
    EXPECT_EQ(dataset.schema().type, Type::float64);
  }
}

TEST_F(Append, IsRefusedWhereItCouldNotBeRight) {
  put_blocks("put", 1);
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "made by puts",
                    [&] { store.find("put").value().append(Rows(0, 1)); }));

  const auto old = store.persist("rows", Rows(0, 1));
  DatasetWriter late = old.appender(schema_of<Row>());
  late.append(make_row(1));
  const auto replacement = store.persist("rows", Rows(0, 5), {.replace = true});
  EXPECT_TRUE(fails(ErrorCode::not_found, "replaced", [&] { late.commit(); }));
  EXPECT_TRUE(fails(ErrorCode::not_found, "replaced", [&] { old.append(Rows(0, 0)); }));
  EXPECT_TRUE(are_rows(replacement.records(), 0, 5));
}

// Each append has the rows from a multiple of kEach, so a reader can tell if it sees part of one.
TEST_F(Append, FromSeveralThreadsBesideReadersAndEvictionIsAllOrNone) {
  constexpr std::size_t kWriters = 3;
  constexpr std::int64_t kAppends = 12;
  constexpr std::int64_t kEach = 400;  // more than one partition
  const auto dataset = store.persist("rows", Rows(0, kEach));
  std::atomic<std::int64_t> next = 1;
  std::atomic<std::size_t> writing = kWriters;
  const auto check_whole = [&] {
    std::int64_t seen = 0;
    std::int64_t first = 0;
    for (const Row& row : dataset.records()) {
      first = seen % kEach == 0 ? row.number : first;
      ASSERT_EQ(row.number, first + (seen++ % kEach));
    }
    EXPECT_EQ(seen % kEach, 0);
  };
  on_threads(kWriters + 2, [&](std::size_t thread) {
    for (std::int64_t round = 0; thread < kWriters && round < kAppends; ++round) {
      dataset.append(Rows(next++ * kEach, kEach));
    }
    writing -= static_cast<std::size_t>(thread < kWriters);
    while (thread >= kWriters && writing != 0) {
      thread == kWriters ? check_whole() : static_cast<void>(store.evict(kLimit / 8));
      EXPECT_EQ(dataset.count() % kEach, 0U);
    }
  });
  check_whole();
  EXPECT_EQ(dataset.sum("number"), Scalar(sum_below(next * kEach)));
}

TEST_F(Append, ThatRacesAnUnpersistLeavesNothingBehind) {
  for (int round = 0; round < 10; ++round) {
    const auto dataset = store.persist("rows", Rows(0, 1));
    on_threads(3, [&](std::size_t thread) {
      if (thread == 0) {
        EXPECT_TRUE(eventually([&] { return dataset.partitions() > 3; }));
        dataset.unpersist();
        return;
      }
      EXPECT_TRUE(fails(ErrorCode::not_found, "unpersisted", [&] {
        while (true) {
          dataset.append(Rows(0, 20));
        }
      }));
    });
    EXPECT_EQ(store.stats().memory_used, 0U);
  }
}

}  // namespace
}  // namespace colstash::testing
