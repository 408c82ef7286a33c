// Aggregates of a field that records of mixed types all have.
#include <memory>
#include <optional>
#include <variant>

#include "blockstore/store_fixture.h"

namespace colstash::testing {
namespace {

using CommonFields = StoreTest;

struct Collar {
  std::int32_t size = 0;
};
COLSTASH_RECORD(Collar, size)

struct Cat {
  std::string name;
  std::int32_t age = 0;
  std::optional<Collar> collar;
  std::int32_t lives = 0;
  std::int32_t weight = 0;
};
COLSTASH_RECORD(Cat, name, age, collar, lives, weight)

struct Dog {
  std::optional<std::int32_t> age;
  Collar collar;
  std::string name;
  double weight = 0;
};
COLSTASH_RECORD(Dog, age, collar, name, weight)

using Pet = std::variant<Cat, std::monostate, Dog>;

struct Pets {
  std::vector<Pet> records;
  std::int64_t ages = 0;
  std::int64_t aged = 0;
  std::int64_t collars = 0;
};

// The first and last thousand are all cats.
Pets make_pets() {
  Pets pets;
  for (std::int32_t row = 0; row < 5000; ++row) {
    const std::string name = "pet " + std::to_string(row);
    const std::int32_t kind = row < 1000 || row >= 4000 ? row % 2 : row * 7 % 5;
    if (kind < 2) {
      pets.records.emplace_back(
          Cat{name, row, kind == 0 ? std::optional(Collar{row}) : std::nullopt});
    } else if (kind < 4) {
      pets.records.emplace_back(Dog{kind == 2 ? std::optional(-row) : std::nullopt, {3}, name});
    } else {
      pets.records.emplace_back(std::monostate());
    }
    pets.ages += kind < 2 ? row : kind == 2 ? -row : 0;
    pets.aged += kind <= 2 ? 1 : 0;
    pets.collars += kind == 0 ? row : kind == 2 || kind == 3 ? 3 : 0;
  }
  return pets;
}

Block block_of(const std::vector<Pet>& pets) {
  BlockWriter writer(schema_of<Pet>(), {}, {.rows = 1000});
  for (const Pet& pet : pets) {
    EXPECT_TRUE(writer.append(pet));
  }
  return writer.finish().value();
}

TEST_F(CommonFields, OfABlockSkipNullRecordsAndNullValues) {
  const Pets pets = make_pets();
  const Block block = block_of(pets.records);
  EXPECT_EQ(block.sum("age"), Scalar(pets.ages));
  EXPECT_EQ(block.sum("collar.size"), Scalar(pets.collars));
  EXPECT_EQ(block.min("age"), Scalar(-3996));
  EXPECT_EQ(block.max("age"), Scalar(4999));
  EXPECT_EQ(block.min("name"), Scalar("pet 0"));
  EXPECT_EQ(block.max("name"), Scalar("pet 999"));
}

TEST_F(CommonFields, MustBeInEveryTypeAndBeAlikeInAll) {
  const Block block = block_of(make_pets().records);
  EXPECT_TRUE(fails(ErrorCode::type_mismatch, "mixed types", [&] { block.sum("lives"); }));
  EXPECT_TRUE(fails(ErrorCode::type_mismatch, "float64", [&] { block.sum("weight"); }));
  EXPECT_TRUE(fails(ErrorCode::type_mismatch, "no sum", [&] { block.sum("name"); }));
}

TEST_F(CommonFields, OfADatasetComeFromBlocksOfAnyMixAtAnyLevel) {
  const Pets pets = make_pets();
  const std::vector<std::vector<Pet>> partitions{
      {}, pets.records, {std::monostate()}, {Dog{7, {}, "Rex"}}};
  for (const Level level : {Level::memory_only, Level::disk_only}) {
    const Dataset dataset = store.dataset<Pet>(
        level == Level::disk_only ? "on disk" : "in memory", partitions.size(),
        [&](std::size_t partition) { return partitions[partition]; }, {.level = level});
    EXPECT_EQ(dataset.sum("age"), Scalar(pets.ages + 7));
    EXPECT_EQ(dataset.sum("collar.size"), Scalar(pets.collars));
    EXPECT_EQ(dataset.min("name"), Scalar("Rex"));
    EXPECT_EQ(dataset.mean("age"),
              static_cast<double>(pets.ages + 7) / static_cast<double>(pets.aged + 1));
  }
}

struct Shape {
  virtual ~Shape() = default;
  std::int32_t corners = 0;
};
struct Triangle : Shape {};
COLSTASH_RECORD(Triangle, corners)
struct Square : Shape {};
COLSTASH_RECORD(Square, corners)

template <class Kind>
std::shared_ptr<Shape> shape(std::int32_t corners) {
  add_subclass<Shape, Kind>();
  auto made = std::make_shared<Kind>();
  made->corners = corners;
  return made;
}

TEST_F(CommonFields, OfAHierarchyComeFromBlocksThatHaveOtherSubclasses) {
  using Shapes = std::vector<std::shared_ptr<Shape>>;
  const std::vector<Shapes> partitions{
      {}, {shape<Triangle>(3)}, {shape<Square>(4), nullptr, shape<Triangle>(3)}};
  const Dataset dataset = store.dataset<std::shared_ptr<Shape>>(
      "shapes", partitions.size(), [&](std::size_t partition) { return partitions[partition]; });
  EXPECT_EQ(dataset.sum("corners"), Scalar(10));
}

}  // namespace
}  // namespace colstash::testing
