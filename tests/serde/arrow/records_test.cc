// C++ records read as Arrow, and the reverse.
#include "colstash/records.h"

#include <gtest/gtest.h>

#include <array>
#include <variant>

#include "memory/resident_memory.h"
#include "refusal.h"
#include "test_array.h"

namespace arrow_records {

struct Spot {
  std::array<std::int32_t, 2> place;
  bool operator==(const Spot& other) const = default;
};
COLSTASH_RECORD(Spot, place)

struct Cat {
  std::string name;
  std::optional<Spot> bed;
  std::vector<std::int16_t> meals;
  bool operator==(const Cat& other) const = default;
};
COLSTASH_RECORD(Cat, name, bed, meals)

struct Dog {
  std::int32_t age;
  bool operator==(const Dog& other) const = default;
};
COLSTASH_RECORD(Dog, age)

}  // namespace arrow_records

namespace colstash::testing {
namespace {

using arrow_records::Cat;
using arrow_records::Dog;
using arrow_records::Spot;

template <class T>
Block block_of(const std::vector<T>& values) {
  BlockWriter writer(schema_of<T>());
  for (const T& value : values) {
    EXPECT_TRUE(writer.append(value));
  }
  return writer.finish().value();
}

template <class T>
std::vector<T> records_of(const Block& block) {
  std::vector<T> values;
  for (const T& value : block.records<T>()) {
    values.push_back(value);
  }
  return values;
}

Block through_arrow(const Block& block) {
  ArrowReader reader(export_stream(block.scan()));
  BlockWriter writer(reader.schema());
  while (reader.append_to(writer) != 0) {
  }
  return writer.finish().value();
}

TEST(RecordsAndArrow, RecordsReadAsArrowAndComeBackWithTheirNames) {
  const std::vector<Cat> cats{{"Tom", std::nullopt, {1, 2}}, {"Kit", Spot{{3, 4}}, {}}};
  const Block block = block_of(cats);
  EXPECT_EQ(read_block(block), (Rows{"{Tom,null,[1,2]}", "{Kit,{[3,4]},[]}"}));
  const Block copy = through_arrow(block);
  EXPECT_EQ(copy.schema(), block.schema());
  EXPECT_EQ(records_of<Cat>(copy), cats);
}

TEST(RecordsAndArrow, AMixedBlockIsOneColumnOfUnions) {
  const Block block = block_of<std::variant<Dog, std::string>>({Dog{3}, "stray", Dog{5}});
  const std::vector<Field>& kinds = block.schema().children;
  EXPECT_EQ(read_block(block), (Rows{"{" + kinds[0].name + ":{3}}", "{" + kinds[1].name + ":stray}",
                                     "{" + kinds[0].name + ":{5}}"}));
}

TEST(RecordsAndArrow, PlainValuesGoToArrowAndBack) {
  const Block block = block_of<std::int32_t>({4, 5});
  EXPECT_EQ(read_block(block), (Rows{"{4}", "{5}"}));
  EXPECT_EQ(records_of<std::int32_t>(through_arrow(block)), (std::vector<std::int32_t>{4, 5}));
}

TEST(RecordsAndArrow, BatchesReadAsRecordsByTheirFieldsAlone) {
  const Schema schema = table({nullable("extra", Type::string), nullable("age", Type::int32)});
  const TestArray batch = records({strings({"a", "b"}), numbers<int>({7, 8})});
  EXPECT_EQ(records_of<Dog>(write_block(schema, {batch})), (std::vector<Dog>{{7}, {8}}));
}

TEST(RecordsAndArrow, ANullIsNeverReadAsAValue) {
  for (const bool declared : {true, false}) {
    const Block block = write_block(table({{"age", Type::int32, declared}}),
                                    {records({numbers<int>({7, 8}).valid("10")})});
    EXPECT_TRUE(refuses([&] { records_of<Dog>(block); }, ErrorCode::type_mismatch, "age"));
  }
}

TEST(ArrowScan, WritesEachBatchIntoTheMemoryOfTheOneThatWasReleased) {
  if (!kResidentIsMeasurable) {
    GTEST_SKIP() << "a sanitizer's allocator takes faults of its own";
  }
  constexpr std::size_t kBatches = 40;
  constexpr std::size_t kRows = 4096;
  BlockWriter writer(schema_of<Dog>());
  for (std::size_t row = 0; row < kBatches * kRows; ++row) {
    ASSERT_TRUE(writer.append(Dog{static_cast<std::int32_t>(row)}));
  }
  const Block block = writer.finish().value();
  default_allocator()->trim();
  ArrowScan scan(block.scan({.batch_rows = kRows}));
  ASSERT_TRUE(scan.next());
  const std::int64_t before = page_faults();
  for (std::size_t batch = 1; batch < kBatches; ++batch) {
    ASSERT_TRUE(scan.next());
  }
  EXPECT_LT(page_faults() - before, 20);
}

}  // namespace
}  // namespace colstash::testing
