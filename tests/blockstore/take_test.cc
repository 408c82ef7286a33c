// Rows by their numbers, limits, and text as dictionaries.
#include <random>

#include "blockstore/store_fixture.h"

namespace colstash::testing {
namespace {

using Takes = StoreTest;
using RowNumbers = std::vector<std::uint64_t>;

struct Visit {
  std::int64_t number = 0;
  std::string page;
};
COLSTASH_RECORD(Visit, number, page)

// A thousand visits, to so many pages.
std::vector<Visit> visits(std::int64_t pages) {
  std::vector<Visit> all;
  for (std::int64_t number = 0; number < 1000; ++number) {
    all.push_back({number, "/page/" + std::to_string(number % pages)});
  }
  return all;
}

::testing::AssertionResult takes(const Dataset& dataset, const RowNumbers& wanted) {
  std::size_t seen = 0;
  for (const Row& row :
       RecordRange<Row>(dataset.take(wanted, record_scan_options<Row>(schema_of<Row>(), {})))) {
    if (row != make_row(static_cast<std::int64_t>(wanted.at(seen++)))) {
      return ::testing::AssertionFailure() << "row " << seen - 1 << " is number " << row.number;
    }
  }
  return seen == wanted.size() ? ::testing::AssertionSuccess()
                               : ::testing::AssertionFailure() << "only " << seen << " rows";
}

TEST_F(Takes, AnyRowsComeInAnyOrderFromMemoryAndDisk) {
  const DatasetOf<Row> rows = lazy("rows", 40);
  on_threads(3, [&](std::size_t seed) {
    std::mt19937_64 random(seed);
    for (const std::size_t count : {0U, 1U, 30U, 9000U}) {
      RowNumbers wanted(count);
      std::ranges::generate(wanted, [&] { return random() % (40 * kBlockRows); });
      EXPECT_TRUE(takes(rows, wanted));
    }
  });
}

TEST_F(Takes, OnlyThePartitionsUpToTheLastRowAreComputed) {
  const DatasetOf<Row> rows = lazy("rows", 10);
  EXPECT_TRUE(takes(rows, {3 * kBlockRows - 1, 0}));
  EXPECT_EQ(computed, 3);
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "so there is no row 5120",
                    [&] { rows.take(RowNumbers{0, 10 * kBlockRows}); }));
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "no filter, limit",
                    [&] { rows.take(RowNumbers{0}, {.limit = 1}); }));
}

TEST_F(Takes, OnlyTheChunksThatHoldTheRowsAreRead) {
  put_blocks("rows", 20, Level::disk_only);
  const Dataset rows = *store.find("rows");
  const std::string needed = spill_files().at(17);
  ASSERT_GT(rows.block(17).chunk_count(), 1U);
  damage(needed, 0.2);  // in the first chunk's text
  files->set_hook([&](FaultyFileSystem::Operation /*operation*/, const std::string& path) {
    EXPECT_EQ(path, needed);
  });
  EXPECT_TRUE(takes(rows, {18 * kBlockRows - 1}));
  files->set_hook(nullptr);
  Scan numbers = rows.take(RowNumbers{17 * kBlockRows + 1}, {.columns = {{"number"}}});
  EXPECT_EQ(numbers.next()->child(0).values<std::int64_t>()[0], 17 * kBlockRows + 1);
  EXPECT_EQ(numbers.stats().chunks_read, 1U);
  EXPECT_TRUE(fails(ErrorCode::corrupt, "rows/17", [&] { takes(rows, {17 * kBlockRows}); }));
}

TEST_F(Takes, ADamagedBlockIsComputedAgain) {
  const DatasetOf<Row> rows = lazy("rows", 1, Level::disk_only);
  rows.count();
  damage(spill_files().at(0), 0.8);
  RowNumbers wanted;
  for (std::uint64_t row = kBlockRows; row != 0; row -= 8) {
    wanted.push_back(row - 1);
  }
  EXPECT_TRUE(takes(rows, wanted));
  EXPECT_EQ(computed, 2);
}

TEST_F(Takes, RowsAreNumberedAnewWhenABlockIsReplaced) {
  put_blocks("rows", 2);
  const Dataset rows = *store.find("rows");
  EXPECT_TRUE(takes(rows, {kBlockRows}));
  store.remove({"rows", 0});
  EXPECT_TRUE(fails(ErrorCode::lost, "rows/0", [&] { takes(rows, {kBlockRows}); }));
  store.put({"rows", 0}, Rows(0, 1));
  EXPECT_EQ(rows.take(RowNumbers{1}).next()->child(0).values<std::int64_t>()[0], kBlockRows);
}

TEST_F(Takes, ALimitStopsABlockAndADataset) {
  const DatasetOf<Row> rows = lazy("rows", 10);
  ScanOptions options = record_scan_options<Row>(schema_of<Row>(), {{"number", Op::greater, 9}});
  options.limit = 2 * kBlockRows;
  EXPECT_TRUE(are_rows(RecordRange<Row>(rows.scan(options)), 10, 2 * kBlockRows));
  EXPECT_EQ(computed, 3);
  options.limit = 5;
  EXPECT_TRUE(are_rows(RecordRange<Row>(rows.block(0).scan(options)), 10, 5));
}

TEST_F(Takes, RepetitiveTextOfRecordsComesAsADictionary) {
  const Dataset few = store.persist("few", visits(7));
  std::array scans{few.scan({.dictionaries = true}), few.block(0).scan({.dictionaries = true})};
  for (Scan& scan : scans) {
    const Column& pages = scan.next()->child("page");
    ASSERT_EQ(pages.field().type, Type::dictionary);
    EXPECT_EQ(pages.dictionary()->size(), 7U);
    EXPECT_EQ(pages.dictionary()->string(pages.values<std::int32_t>()[10]), "/page/3");
  }
  const Dataset many = store.persist("many", visits(1000));
  EXPECT_EQ(many.scan({.dictionaries = true}).schema(), many.schema());
}

TEST_F(Takes, AsForcesADictionaryIfItsIndicesCanCountTheValues) {
  const Dataset many = store.persist("many", visits(1000));
  Schema as = many.schema();
  Field& page = as.children[1];
  page.type = Type::dictionary;
  page.children = {{.type = Type::string}};
  page.index_type = Type::int16;
  Scan scan = many.scan({.filter = {{"number", Op::equal, 777}}, .as = as});
  const Column& pages = scan.next()->child("page");
  EXPECT_EQ(pages.dictionary()->string(pages.values<std::int16_t>()[0]), "/page/777");

  page.index_type = Type::int8;
  EXPECT_TRUE(fails(ErrorCode::type_mismatch, "too many", [&] { many.scan({.as = as}).next(); }));
  page.ordered = true;
  EXPECT_TRUE(fails(ErrorCode::type_mismatch, "cannot be read as", [&] { many.scan({.as = as}); }));
}

}  // namespace
}  // namespace colstash::testing
