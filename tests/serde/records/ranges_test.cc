#include <algorithm>
#include <atomic>
#include <numeric>
#include <random>
#include <ranges>
#include <thread>

#include "serde/records/round_trip.h"

namespace colstash {
namespace {

static_assert(std::ranges::input_range<RecordRange<Person>>);
static_assert(std::ranges::input_range<ColumnRange<int>>);

class Quota : public MemoryManager {
 public:
  explicit Quota(std::uint64_t bytes) : limit_(bytes) {}

  bool reserve(std::uint64_t bytes) override {
    const bool granted = used_ + bytes <= limit_;
    used_ += granted ? bytes : 0;
    return granted;
  }
  void release(std::uint64_t bytes) noexcept override { used_ -= bytes; }
  std::uint64_t limit() const noexcept override { return limit_; }
  std::uint64_t used() const { return used_; }

 private:
  std::uint64_t limit_;
  std::uint64_t used_ = 0;
};

template <class T>
std::vector<T> join(ColumnRange<T> tiles) {
  std::vector<T> values;
  for (const std::span<const T> tile : tiles) {
    values.insert(values.end(), tile.begin(), tile.end());
  }
  return values;
}

TEST(RecordRanges, CrossTilesAndChunks) {
  const std::vector<Person> records = people(30'000);
  expect_records(block_of(records, 20'000), records);
  expect_round_trip<Person>({});
}

TEST(RecordRanges, YieldOnlyWhatPassesTheFilter) {
  auto range = block_of(people(9)).records<Person>({{"age", Op::greater_equal, 7}});
  EXPECT_EQ(range.begin()->id, "id-7");
  EXPECT_EQ(range.stats().chunks_skipped, 2);
  EXPECT_EQ(collect(std::move(range)), (std::vector<Person>{{"id-7", 7}, {"id-8", 8}}));
}

TEST(RecordRanges, ComposeWithViews) {
  int total = 0;
  for (const int age : block_of(people(9)).records<Person>() | std::views::drop(1) |
                           std::views::transform(&Person::age) | std::views::take(4)) {
    total += age;
  }
  EXPECT_EQ(total, 1 + 2 + 3 + 4);
}

TEST(RecordRanges, ReuseOneObjectAndItsMemory) {
  const std::vector<Person> records(10, {std::string(100, 'x'), 1});
  auto range = block_of(records).records<Person>();
  const char* text = range.begin()->id.data();
  for (const Person& person : range) {
    EXPECT_EQ(static_cast<const void*>(person.id.data()), text);
  }
}

TEST(RecordRanges, PinTheirBlockUntilAbandoned) {
  const auto quota = std::make_shared<Quota>(64 << 20);
  std::optional<RecordRange<Person>> range;
  {
    BlockWriter writer(schema_of<Person>(), {.manager = quota});
    ASSERT_TRUE(writer.append(Person{"a", 1}));
    range.emplace(writer.finish()->records<Person>());
  }
  EXPECT_GT(quota->used(), 0);
  EXPECT_EQ(*range->begin(), (Person{"a", 1}));
  range.reset();
  EXPECT_EQ(quota->used(), 0);
}

TEST(RecordRanges, ReadOneBlockOnManyThreads) {
  const std::vector<Person> records = people(2'000);
  const Block block = block_of(records, 500);
  std::vector<std::jthread> readers(4);
  for (std::jthread& reader : readers) {
    reader = std::jthread([&] { expect_records(block, records); });
  }
}

TEST(RecordRanges, TakeBackAllThatAFullWriterTook) {
  using Row = std::variant<std::optional<std::uint64_t>, std::vector<std::string>>;
  BlockWriter writer(schema_of<Row>(), {.manager = std::make_shared<Quota>(1 << 20)});
  std::vector<Row> taken;
  for (std::uint64_t bits = 1;; bits = (bits * 6364136223846793005) + 1) {
    Row row = std::vector{std::to_string(bits), std::to_string(~bits)};
    if (bits >> 63 == 0) {
      row = bits >> 62 == 0 ? std::nullopt : std::make_optional(bits);
    }
    if (!writer.append(row)) {
      break;
    }
    taken.push_back(row);
  }
  EXPECT_GT(taken.size(), 1000);
  EXPECT_TRUE(collect(RecordRange<Row>(std::move(writer).take_back())) == taken);
}

TEST(Scans, AskingWhetherOneIsEmptySkipsNoBatch) {
  Scan scan = block_of(people(7), 3).scan();
  ASSERT_EQ(scan.next()->size(), 3);
  ASSERT_TRUE(scan.begin() != scan.end());
  std::size_t rows = 0;
  for (const Column& batch : scan) {
    rows += batch.size();
  }
  EXPECT_EQ(rows, 4);
}

TEST(RecordRanges, RefuseAScanOfAnotherShape) {
  const Block block = block_of(people(1));
  expect_error(ErrorCode::type_mismatch, {"scan"},
               [&] { RecordRange<Person>(block.scan({.columns = {{"age", "id"}}})); });
  expect_error(ErrorCode::type_mismatch, {"one column"}, [&] { ColumnRange<int>(block.scan()); });
}

TEST(ColumnRanges, YieldSpansOfAnyType) {
  using Row = std::tuple<int, std::string, bool, std::optional<double>>;
  const Block block = block_of(std::vector<Row>{
      {1, "a", true, 0.5}, {2, "b", false, {}}, {3, "c", true, {}}, {4, "d", false, 2.0}});
  EXPECT_EQ(join(block.column<int>("_1")), (std::vector{1, 2, 3, 4}));
  EXPECT_EQ(join(block.column<std::string>("_2")), (std::vector<std::string>{"a", "b", "c", "d"}));
  EXPECT_EQ(join(block.column<bool>("_3")), (std::vector{true, false, true, false}));
  EXPECT_EQ(join(block.column<std::optional<double>>("_4")),
            (std::vector<std::optional<double>>{0.5, {}, {}, 2.0}));
  EXPECT_EQ(join(block.column<int>("_1", {{"_3", Op::equal, true}})), (std::vector{1, 3}));
  EXPECT_EQ(join(block_of(std::vector{5, 6}).column<int>("value")), (std::vector{5, 6}));
}

TEST(ColumnRanges, ReadAFieldOfAHomogeneousBlockOfVariants) {
  const Block block = block_of(std::vector<std::variant<int, Person>>{Person{"a", 7}});
  EXPECT_EQ(join(block.column<int>("age")), std::vector{7});
}

TEST(ColumnRanges, NameAnUnknownColumnAWrongTypeOrANull) {
  const Block block = block_of(people(1));
  expect_error(ErrorCode::not_found, {"height"}, [&] { block.column<int>("height"); });
  expect_error(ErrorCode::not_found, {"height"},
               [&] { block.column<std::optional<int>>("height"); });
  expect_error(ErrorCode::type_mismatch, {"age", "int32", "float32"},
               [&] { block.column<float>("age"); });
  const Block nulls = block_of(std::vector<std::optional<int>>{1, std::nullopt});
  expect_error(ErrorCode::type_mismatch, {"value"}, [&] { join(nulls.column<int>("value")); });
}

TEST(Vectors, EveryShippedTypeSurvives) {
  expect_round_trip<LabeledPoint>(
      {{1, DenseVector{{1, 2}}}, {0, SparseVector{9, {2, 5}, {0.5, -1}}}, {1, DenseVector{}}});
  expect_round_trip<Matrix>(
      {DenseMatrix{1, 2, {1, 2}, true}, SparseMatrix{2, 2, {0, 1, 1}, {1}, {7}, false}});
}

TEST(Vectors, OfEqualLengthAreLentAsOneSpan) {
  std::vector<LabeledPoint> points;
  for (int i = 0; i < 100; ++i) {
    points.push_back({i % 2 * 1.0, DenseVector{{i * 2.0, (i * 2.0) + 1}}});
  }
  const Block block = block_of(points, 1000);
  auto batches = block.column<DenseVector>("features");
  const DenseVectors& batch = *batches.begin();
  ASSERT_EQ(batch.count, 100);
  EXPECT_EQ(batch.dimension, 2);
  EXPECT_TRUE(std::ranges::equal(batch.values, std::views::iota(0, 200)));
  EXPECT_EQ(batch[7][1], 15);

  auto odd = block.column<DenseVector>("features", {{"label", Op::equal, 1.0}});
  EXPECT_EQ(odd.begin()->count, 50);
  EXPECT_EQ((*odd.begin())[1][0], 6);
}

TEST(Vectors, AChangeOfLengthStartsANewBatch) {
  const std::vector<DenseVector> vectors{{{1, 2}}, {{3, 4}}, {{5}}, {}, {}, {{6}}};
  std::vector<std::size_t> counts;
  std::vector<DenseVector> read;
  for (const DenseVectors& batch : block_of(vectors, 100).column<DenseVector>("value")) {
    counts.push_back(batch.count);
    for (std::size_t i = 0; i < batch.count; ++i) {
      read.push_back({{batch[i].begin(), batch[i].end()}});
    }
  }
  EXPECT_EQ(counts, (std::vector<std::size_t>{2, 1, 2, 1}));
  EXPECT_EQ(read, vectors);
}

TEST(Vectors, AChangeOfLengthIsFoundWhereverItLies) {
  for (const std::size_t odd : {1, 127, 128, 129, 256, 299}) {
    std::vector<DenseVector> vectors(300, DenseVector{{1, 2}});
    vectors[odd].values.push_back(3);
    EXPECT_EQ(block_of(vectors, 1000).column<DenseVector>("value").begin()->count, odd);
  }
}

struct Entry {
  std::int32_t number = 0;
  std::variant<std::int32_t, std::string, double> value;

  bool operator==(const Entry& other) const = default;
};
COLSTASH_RECORD(Entry, number, value)

TEST(Unions, AreReadFromTheMiddleOfAChunk) {
  for (const unsigned alternatives : {2, 3}) {
    std::mt19937 random(alternatives);
    std::vector<Entry> all;
    for (std::int32_t row = 0; row < 4000; ++row) {
      const std::array<decltype(Entry::value), 3> values{row, std::to_string(row), row / 2.0};
      all.push_back({row, values.at(random() % alternatives)});
    }
    auto rest = block_of(all, all.size()).records<Entry>({{"number", Op::greater, 1499}});
    EXPECT_TRUE(std::ranges::equal(rest, std::span(all).subspan(1500))) << alternatives;
  }
}

struct Series {
  std::int32_t group = 0;
  std::vector<std::optional<std::int64_t>> readings;
  std::vector<double> weights;

  bool operator==(const Series& other) const = default;
};
COLSTASH_RECORD(Series, group, readings, weights)

TEST(Lists, LongOnesSurviveFiltersThatKeepFewOrMany) {
  std::mt19937_64 random(1);
  std::vector<Series> all(600);
  for (std::size_t row = 0; row < all.size(); ++row) {
    all[row].group = static_cast<std::int32_t>(random() % 100);
    for (std::size_t left = row == 300 ? 9000 : random() % 60; left > 0; --left) {
      const bool null = row % 50 == 0 && random() % 4 == 0;
      all[row].readings.push_back(null ? std::nullopt
                                       : std::optional<std::int64_t>(random() % 999));
      all[row].weights.push_back(std::generate_canonical<double, 53>(random));
    }
  }
  all[300].group = 0;
  const Block block = block_of(all, 1000);
  for (const int percent : {3, 50, 95}) {
    std::vector<Series> expected = all;
    std::erase_if(expected, [&](const Series& series) { return series.group >= percent; });
    EXPECT_TRUE(std::ranges::equal(block.records<Series>({{"group", Op::less, percent}}), expected))
        << percent;
  }
}

TEST(Vectors, ASparseOneAmongDenseOnesIsAnError) {
  const Block block = block_of(std::vector<Vector>{DenseVector{{1}}, SparseVector{}});
  expect_error(ErrorCode::type_mismatch, {"SparseVector"},
               [&] { block.column<DenseVector>("value").begin(); });
}

}  // namespace
}  // namespace colstash
