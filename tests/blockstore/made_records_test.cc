// Ranges that make each record as it is read. Some of them are written in groups.
#include <chrono>
#include <ranges>
#include <stdexcept>

#include "blockstore/store_fixture.h"

namespace colstash::testing {
namespace {

using MadeRecords = StoreTest;

struct Visit {
  std::string name;
  std::pair<bool, std::uint64_t> noise;
  std::chrono::seconds stay{};

  bool operator==(const Visit& other) const = default;
};
COLSTASH_RECORD(Visit, name, noise, stay)

// Names have every short length. A few are long, and they come both alone and together.
Visit make_visit(std::uint64_t row) {
  std::uint64_t bits = (row + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  const std::size_t size = row % 5000 == 1700 || row % 9000 < 2 ? 16 + row % 7 : bits >> 60;
  return {(std::to_string(bits) + "abcdefghijklmnopqrstuv").substr(0, size),
          {row % 3 == 0, bits},
          std::chrono::seconds(row)};
}

auto visits(std::uint64_t count, std::uint64_t& made) {
  return std::views::iota(std::uint64_t{0}, count) |
         std::views::transform([&made](std::uint64_t row) {
           ++made;
           return make_visit(row);
         });
}

template <class Range>
void expect_visits(Range&& records, std::uint64_t count) {
  std::uint64_t row = 0;
  for (const Visit& visit : records) {
    ASSERT_EQ(visit, make_visit(row)) << row;
    ++row;
  }
  EXPECT_EQ(row, count);
}

TEST_F(MadeRecords, AreEachMadeOnceAndStoredInOrder) {
  for (const std::uint64_t count : {0, 1, 2, 1025, 1026, 1200, 1701, 1702, 12'000}) {
    std::uint64_t made = 0;
    ASSERT_TRUE(store.put({"put", count}, visits(count, made)).stored());
    expect_visits(store.get({"put", count})->records<Visit>(), count);
    const Block block =
        store.get_or_compute({"computed", count}, [&] { return visits(count, made); });
    expect_visits(block.records<Visit>(), count);
    EXPECT_EQ(made, 2 * count);
  }
}

TEST_F(MadeRecords, ThatDoNotFitAllComeBackOnce) {
  constexpr std::uint64_t kCount = kLimit / 8;
  std::uint64_t made = 0;
  PutResult<Visit> result = store.put({"visits", 0}, visits(kCount, made), Level::memory_only);
  ASSERT_FALSE(result.stored());
  EXPECT_LT(made, kCount);
  expect_visits(result.records(), kCount);
  EXPECT_EQ(made, kCount);
}

TEST_F(MadeRecords, PublishNothingIfOneThrows) {
  const auto failing = std::views::iota(0, 100) | std::views::transform([](int row) {
                         return row < 50 ? make_visit(row + 2) : throw std::out_of_range("mine");
                       });
  EXPECT_THROW(store.put({"visits", 0}, failing), std::out_of_range);
  EXPECT_THROW(store.get_or_compute({"visits", 0}, [&] { return failing; }), std::out_of_range);
  EXPECT_FALSE(store.contains({"visits", 0}));
}

TEST_F(MadeRecords, ThatLookAtAReusedBufferAreWrittenBeforeTheNextIsMade) {
  std::string buffer;
  const auto views = std::views::iota(0, 300) | std::views::transform([&](int row) {
                       return std::string_view(buffer = std::to_string(row));
                     });
  ASSERT_TRUE(store.put({"views", 0}, views).stored());
  int row = 0;
  for (const std::string& text : store.get({"views", 0})->records<std::string>()) {
    ASSERT_EQ(text, std::to_string(row++));
  }
  EXPECT_EQ(row, 300);
}

TEST(ChunksOfRecords, AreSmallerAfterOneThatDidNotShrink) {
  const auto chunks_of = [](std::uint64_t mask) {
    std::array<std::uint64_t, 64> record{};
    BlockWriter writer(schema_of<decltype(record)>());
    std::uint64_t bits = 1;
    for (int row = 0; row < 24'000; ++row) {
      for (std::uint64_t& value : record) {
        bits = bits * 6364136223846793005 + 1442695040888963407;
        value = bits & mask;
      }
      EXPECT_TRUE(writer.append(record));
    }
    return writer.finish()->chunk_count();
  };
  EXPECT_EQ(chunks_of(0xFFFF'FFFF), 2U);
  EXPECT_GT(chunks_of(~std::uint64_t{0}), 3U);
}

}  // namespace
}  // namespace colstash::testing
