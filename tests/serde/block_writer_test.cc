#include "colstash/block_writer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "colstash/detail/stager.h"
#include "colstash/inspect.h"
#include "colstash/limits.h"
#include "memory/budget.h"
#include "serde/block/memory_sink.h"
#include "serde/column/column_filling.h"
#include "serde/column/internals.h"
#include "serde/sample_blocks.h"

namespace colstash::test {
namespace {

constexpr std::uint64_t kKiB = 1024;

// Stands for a disk: it keeps segments outside the budget.
class UnboundedSink final : public detail::BlockSink {
 public:
  void append(detail::Bytes segment) override { sink_.append(segment); }
  std::shared_ptr<const detail::BlockData> finish(detail::Bytes footer) override {
    return sink_.finish(footer);
  }
  std::shared_ptr<const detail::BlockData> abandon(detail::Bytes footer) override {
    return sink_.abandon(footer);
  }
  bool unbounded() const override { return true; }

 private:
  detail::MemorySink sink_{Memory()};
};

class Writing : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(budget_->used(), 0U);
    EXPECT_EQ(budget_->overdraft(), 0U);
  }

  BlockWriter in_memory(std::uint64_t limit) {
    budget_->set_limit(limit);
    return BlockWriter(schema_, {budget_});
  }
  BlockWriter unbounded(std::uint64_t limit) {
    budget_->set_limit(limit);
    return detail::Internals::make<BlockWriter>(schema_, Memory{budget_}, ChunkLimits{},
                                                std::make_unique<UnboundedSink>());
  }

  // Offers a row that does not compress, and notes it if it is taken.
  bool offer(BlockWriter& writer, std::size_t text_size = 12) {
    const std::uint64_t number = random_();
    std::string text(text_size, ' ');
    std::ranges::generate(text, [this] { return static_cast<char>(random_()); });
    const bool taken = detail::Stager(writer).stage(1, [&](Column& root, std::size_t /*count*/) {
      detail::buffers_of(root.child(0)).values.push(number);
      push_string(root.child(1), text);
    }) == 1;
    if (taken) {
      taken_.push_back(detail::message("{", number, " '", text, "'}"));
    }
    return taken;
  }

  Schema schema_ = table({field("number", Type::uint64), field("text", Type::binary)});
  std::shared_ptr<detail::Budget> budget_ = std::make_shared<detail::Budget>(0);
  std::mt19937_64 random_{7};
  Lines taken_;
};

TEST_F(Writing, ReservesAsItGoesAndKeepsOnlyTheBlock) {
  BlockWriter writer = in_memory(1024 * kKiB * kKiB);
  ASSERT_TRUE(offer(writer));
  EXPECT_LT(budget_->used(), 32 * kKiB);
  while (taken_.size() < 20'000) {
    ASSERT_TRUE(offer(writer));
  }
  const Block block = writer.finish().value();
  EXPECT_EQ(budget_->used(), block.bytes());
  EXPECT_EQ(read_lines(block.scan()), taken_);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"finished"}, [&] { offer(writer); }));
}

TEST_F(Writing, AFullWriterHandsBackEveryRowOnceInOrder) {
  for (const std::uint64_t limit : {0 * kKiB, 1 * kKiB, 20 * kKiB, 100 * kKiB, 700 * kKiB}) {
    SCOPED_TRACE(limit);
    taken_.clear();
    BlockWriter writer = in_memory(limit);
    while (offer(writer)) {
    }
    EXPECT_TRUE(writer.full());
    EXPECT_FALSE(offer(writer));
    EXPECT_FALSE(writer.finish());
    EXPECT_EQ(writer.rows(), taken_.size());
    EXPECT_EQ(read_lines(std::move(writer).take_back()), taken_);
    EXPECT_LE(budget_->peak(), limit);
  }
}

TEST_F(Writing, MostOfABudgetIsUsableAndIsFreedAsRowsAreHandedBack) {
  BlockWriter writer = in_memory(2048 * kKiB);
  while (offer(writer)) {
  }
  EXPECT_GT(writer.encoded_bytes(), 1700 * kKiB);
  Scan rest = std::move(writer).take_back();
  while (rest.stats().rows < taken_.size() * 9 / 10) {
    ASSERT_NE(rest.next(), nullptr);
  }
  EXPECT_LT(budget_->used(), 1024 * kKiB);
}

TEST_F(Writing, ARecordLargerThanTheBudgetIsRefusedInMemory) {
  BlockWriter writer = in_memory(256 * kKiB);
  ASSERT_TRUE(offer(writer));
  EXPECT_FALSE(offer(writer, 1024 * kKiB));
  EXPECT_EQ(budget_->peak_overdraft(), 0U);
  EXPECT_EQ(read_lines(std::move(writer).take_back()), taken_);
}

TEST_F(Writing, AnUnboundedSinkTakesAnythingWithinTheBudget) {
  BlockWriter writer = unbounded(256 * kKiB);
  while (taken_.size() < 50'000) {
    ASSERT_TRUE(offer(writer));
  }
  EXPECT_EQ(budget_->peak_overdraft(), 0U);
  ASSERT_TRUE(offer(writer, 1024 * kKiB));
  ASSERT_TRUE(offer(writer));
  EXPECT_EQ(budget_->overdraft(), 0U);
  EXPECT_EQ(read_lines(writer.finish().value().scan()), taken_);
  EXPECT_LE(budget_->peak(), 256 * kKiB);
}

TEST_F(Writing, WithNoBudgetAtAllAnUnboundedSinkStillGetsChunksOfManyRows) {
  BlockWriter writer = unbounded(0);
  while (taken_.size() < 10'000) {
    ASSERT_TRUE(offer(writer));
  }
  const Block block = writer.finish().value();
  EXPECT_LT(block.chunk_count(), 20U);
  EXPECT_LT(budget_->peak_overdraft(), 256 * kKiB);
  EXPECT_EQ(read_lines(block.scan()), taken_);
}

TEST_F(Writing, EncodingStringsStaysWithinTheBudget) {
  for (const std::uint64_t limit : {64 * kKiB, 160 * kKiB, 4096 * kKiB}) {
    SCOPED_TRACE(limit);
    BlockWriter writer = unbounded(limit);
    while (writer.rows() < 5000) {
      ASSERT_TRUE(offer(writer, 60));
    }
    EXPECT_EQ(writer.finish().value().count(), 5000U);
    EXPECT_EQ(budget_->peak_overdraft(), 0U);
  }
}

TEST_F(Writing, EveryChunkEndsWithinARowOfItsLimitInBytes) {
  constexpr std::size_t kRowBytes = 1000;
  BlockWriter writer(schema_, {}, {.bytes = 50 * kRowBytes});
  while (taken_.size() < 500) {
    ASSERT_TRUE(offer(writer, kRowBytes - sizeof(std::uint64_t) - sizeof(std::uint32_t)));
  }
  const Block block = writer.finish().value();
  ASSERT_EQ(block.chunk_count(), 10U);
  for (const Block& chunk : block.split(10)) {
    EXPECT_EQ(chunk.count(), 50U);
  }
}

TEST_F(Writing, ARowThatThrowsLeavesNoTrace) {
  BlockWriter writer = in_memory(1024 * kKiB);
  ASSERT_TRUE(offer(writer));
  const auto half_a_row = [](Column& root, std::size_t /*count*/) {
    push_string(root.child(1), "half");
    throw std::domain_error("mine");
  };
  EXPECT_THROW(detail::Stager(writer).stage(1, half_a_row), std::domain_error);
  ASSERT_TRUE(offer(writer));
  EXPECT_EQ(read_lines(writer.finish().value().scan()), taken_);
}

TEST_F(Writing, AListPastTheLimitIsRefusedAtOnce) {
  BlockWriter writer(field("", Type::list, false, {field("item", Type::null, true)}));
  const auto too_long = [](Column& root, std::size_t /*count*/) {
    detail::buffers_of(root).offsets.push(std::array<std::uint32_t, 2>{0, limits::kValueSize + 1});
  };
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, {"elements"},
                         [&] { detail::Stager(writer).stage(1, too_long); }));
  EXPECT_EQ(writer.finish().value().count(), 0U);
}

TEST_F(Writing, ASmallBudgetAddsLittleToAWideTable) {
  std::vector<Field> columns;
  for (int column = 0; column < 200; ++column) {
    columns.push_back(field(std::to_string(column), Type::uint64));
  }
  schema_ = table(columns);
  const auto bytes_with = [&](std::uint64_t limit) {
    BlockWriter writer = unbounded(limit);
    while (writer.rows() < 2000) {
      detail::Stager(writer).stage(1, [&](Column& root, std::size_t /*count*/) {
        for (std::size_t column = 0; column < columns.size(); ++column) {
          detail::buffers_of(root.child(column)).values.push(random_() % 65'536);
        }
      });
    }
    return bytes_of(writer.finish().value()).size();
  };
  const std::size_t small = bytes_with(2048 * kKiB);
  EXPECT_EQ(budget_->peak_overdraft(), 0U);
  EXPECT_LT(small, bytes_with(1024 * kKiB * kKiB) * 5 / 4);
}

TEST(Unions, AnOddRecordCostsAboutItself) {
  constexpr std::size_t kRows = 2000;
  const Field odd =
      field("Odd", Type::record, false,
            {field("a", Type::string), field("b", Type::string), field("c", Type::string)});
  const Field usual = field("Usual", Type::uint64);
  const auto make = [&](const std::vector<Field>& kinds, std::size_t odd_row) {
    const std::size_t usual_tag = kinds[0] == usual ? 0 : 1;
    const auto fill = [&](Column& root, std::size_t row) {
      const std::size_t tag = row == odd_row ? 1 - usual_tag : usual_tag;
      detail::buffers_of(root).values.push(static_cast<std::uint8_t>(tag));
      Column& kind = root.child(tag);
      if (row != odd_row) {
        detail::buffers_of(kind).values.push(std::uint64_t{7});
      }
      for (std::size_t index = 0; index < kind.children().size(); ++index) {
        push_string(kind.child(index), "odd");
      }
    };
    return make_block(field("", Type::dense_union, false, kinds), kRows, fill,
                      {.rows = kRows / 20});
  };
  const std::size_t without = bytes_of(make({usual}, kRows)).size();
  const Block last = make({usual, odd}, 0);
  const Block first = make({odd, usual}, 0);
  EXPECT_LT(bytes_of(last).size(), without + 400);
  EXPECT_LT(bytes_of(first).size(), without + 400 + 24 * first.chunk_count());
  EXPECT_EQ(read_lines(adopt(bytes_of(first)).scan({.as = last.schema()})),
            read_lines(adopt(bytes_of(last)).scan({.as = last.schema()})));
}

TEST(Schemas, NestingIsLimited) {
  Field column = field("item", Type::int32);
  for (std::size_t level = 0; level < limits::kNesting; ++level) {
    column = field("item", Type::list, false, {column});
  }
  for (const Schema& schema : {column, table({column})}) {
    EXPECT_EQ(adopt(bytes_of(make_block(schema, 0, nullptr))).schema(), schema);
  }
  column = field("item", Type::list, false, {column});
  EXPECT_TRUE(
      fails_with(ErrorCode::limit_exceeded, {"64 levels"}, [&] { check_schema(table({column})); }));
}

TEST(Schemas, MergingJoinsAlternativesAndRefusesOtherChanges) {
  const auto pets = [](std::vector<Field> kinds) {
    return table({field("pet", Type::dense_union, false, std::move(kinds))});
  };
  const Field cat = field("Cat", Type::int32);
  const Field dog = field("Dog", Type::string);
  EXPECT_EQ(merge_schemas(pets({dog}), pets({cat, dog})), pets({dog, cat}));
  EXPECT_TRUE(fails_with(ErrorCode::type_mismatch, {"'pet.Cat'", "int32", "int64"},
                         [&] { merge_schemas(pets({cat}), pets({field("Cat", Type::int64)})); }));
}

TEST(Dictionaries, EachDistinctOneIsStoredOnce) {
  const Schema schema = table({field("x", Type::dictionary, false, {field("", Type::string)})});
  BlockWriter writer(schema);
  for (const char* entry : {"red", "green", "red"}) {
    auto entries = std::make_shared<Column>(detail::make_column(schema.children[0].children[0]));
    push_string(*entries, entry);
    detail::seal(*entries, 1);
    ASSERT_TRUE(writer.end_chunk());
    detail::set_dictionary(detail::Stager(writer).staging().root.child(0), entries);
    ASSERT_EQ(
        detail::Stager(writer).stage(
            1, [](Column& root, std::size_t) { detail::buffers_of(root.child(0)).values.push(0); }),
        1U);
  }
  const Block block = writer.finish().value();
  EXPECT_EQ(detail::data_of(block)->footer().dictionary_count(), 2U);
  EXPECT_EQ(read_lines(block.scan()), (Lines{"{'red'}", "{'green'}", "{'red'}"}));
  EXPECT_EQ(block.count({{"x", Op::equal, "red"}}), 2U);
  EXPECT_EQ(block.min("x"), Scalar("green"));
  EXPECT_EQ(read_lines(block.scan({.as = field("", Type::string)})),
            (Lines{"'red'", "'green'", "'red'"}));
  EXPECT_EQ(detail::data_of(adopt(bytes_of(block.slice(1, 2))))->footer().segments().size(), 2U);
  EXPECT_EQ(inspect_chunk(block, 1).columns[0].children.size(), 1U);
  EXPECT_TRUE(inspect_chunk(block, 2).columns[0].children.empty());
  const Schema triples{.type = Type::fixed_binary, .size = 3};
  EXPECT_TRUE(fails_with(ErrorCode::type_mismatch, {"length 5"},
                         [&] { read_lines(block.scan({.as = triples})); }));
}

TEST(Dictionaries, FiltersAgreeWhetherChunksUseFewOfTheEntriesOrMost) {
  const Schema schema =
      table({field("x", Type::dictionary, true, {field("", Type::string, true)})});
  const auto entries =
      std::make_shared<Column>(detail::make_column(schema.children[0].children[0]));
  for (int entry = 0; entry < 100; ++entry) {
    push(*entries, entry == 7 ? std::nullopt : std::optional(std::to_string(entry)));
  }
  detail::seal(*entries, 100);
  const auto fill = [&](Column& root, std::size_t row) {
    detail::set_dictionary(root.child(0), entries);
    push(root.child(0), row < 3 ? std::nullopt : std::optional(static_cast<int>(row % 100)));
  };
  for (const std::size_t chunk_rows : {2U, 200U}) {
    const Block block = make_block(schema, 200, fill, {.rows = chunk_rows});
    EXPECT_EQ(block.count({{"x", Op::is_null}}), 5U);
    EXPECT_EQ(block.count({{"x", Op::not_equal, "42"}}), 193U);
    EXPECT_EQ(read_lines(block.scan({.filter = {{"x", Op::in, {"2", "3", "7"}}}})),
              (Lines{"{'3'}", "{'2'}", "{'3'}"}));
  }
}

}  // namespace
}  // namespace colstash::test
