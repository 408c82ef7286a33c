// Positions in streams, handing rows back, errors, and who owns what.
#include <gtest/gtest.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <stdexcept>
#include <tuple>

#include "refusal.h"
#include "serde/arrow/node.h"
#include "test_array.h"

namespace colstash::testing {
namespace {

class Budget final : public MemoryManager {
 public:
  explicit Budget(std::uint64_t limit) : limit_(limit) {}

  bool reserve(std::uint64_t bytes) override {
    const bool granted = used + bytes <= limit_;
    used += granted ? bytes : 0;
    return granted;
  }
  void release(std::uint64_t bytes) noexcept override { used -= bytes; }
  std::uint64_t limit() const noexcept override { return limit_; }

  std::uint64_t used = 0;

 private:
  std::uint64_t limit_;
};

class CountingAllocator final : public Allocator {
 public:
  std::string_view name() const noexcept override { return "counting"; }
  void* allocate(std::size_t bytes) noexcept override {
    allocated += bytes;
    return inner_->allocate(bytes);
  }
  void deallocate(void* memory, std::size_t bytes) noexcept override {
    inner_->deallocate(memory, bytes);
  }
  std::size_t footprint(std::size_t bytes) const noexcept override {
    return inner_->footprint(bytes);
  }

  std::uint64_t allocated = 0;

 private:
  std::shared_ptr<Allocator> inner_ = default_allocator();
};

Schema number_table() {
  return table({{"n", Type::int64}});
}

Schema word_table() {
  return table({nullable("word", Type::dictionary, {nullable("", Type::string)})});
}

/// No encoding shrinks these.
TestArray noise(std::size_t rows) {
  std::mt19937_64 random(rows);
  std::vector<std::uint64_t> values(rows);
  std::ranges::generate(values, random);
  return numbers(values);
}

Rows describe_all(const Schema& schema, const std::vector<TestArray>& batches) {
  return drain(schema, stream_of(schema, batches));
}

TEST(ArrowReader, OneBatchCanBeCutAcrossWriters) {
  const std::vector<TestArray> batches{records({encoded({0, 1, 1, 0, 1}, strings({"a", "b"}))})};
  ArrowReader reader(stream_of(word_table(), batches));
  std::vector<Rows> partitions;
  while (!reader.at_end()) {
    BlockWriter writer(reader.schema());
    std::ignore = reader.append_to(writer, 2);
    partitions.push_back(read_block(writer.finish().value()));
  }
  EXPECT_EQ(partitions, (std::vector<Rows>{{"{a}", "{b}"}, {"{b}", "{a}"}, {"{b}"}}));
}

TEST(ArrowReader, AWriterOfAnotherSchemaIsRefused) {
  ArrowReader reader(stream_of(number_table(), {records({noise(1)})}));
  BlockWriter writer(table({{"n", Type::float64}}));
  EXPECT_TRUE(refuses([&] { std::ignore = reader.append_to(writer); }, ErrorCode::type_mismatch,
                      "float64"));
}

TEST(ArrowReader, WhatDoesNotFitIsHandedBackOnceAndInOrder) {
  const std::vector<TestArray> plain{noise(10), noise(60'000).slice(5, 59'990), noise(20)};
  const std::vector<TestArray> tables{records({plain[0]}), records({plain[1]}).slice(3, 59'000),
                                      records({plain[2]})};
  for (const auto& [schema, batches] :
       {std::pair{number_table(), tables}, {Schema{.type = Type::int64}, plain}}) {
    const auto budget = std::make_shared<Budget>(300'000);
    ArrowReader reader(stream_of(schema, batches));
    OwnedArrowStream returned;
    {
      BlockWriter writer(schema, {budget});
      while (reader.append_to(writer) != 0) {
      }
      ASSERT_TRUE(writer.full());
      ASSERT_GT(writer.rows(), 10U);
      returned = std::move(reader).hand_back(std::move(writer).take_back());
    }
    EXPECT_EQ(drain(schema, std::move(returned)), describe_all(schema, batches));
    EXPECT_EQ(budget->used, 0U);
  }
}

TEST(ArrowReader, TheRestOfARecordBatchHasItsOffsetInItsColumns) {
  ArrowReader reader(stream_of(number_table(), {records({numbers<std::int64_t>({1, 2, 3})})}));
  BlockWriter writer(reader.schema());
  ASSERT_EQ(reader.append_to(writer, 1), 1U);
  const OwnedArrowArray rest = reader.next();
  EXPECT_EQ(rest->offset, 0);
  EXPECT_EQ(describe(number_table(), *rest), (Rows{"{2}", "{3}"}));
  EXPECT_TRUE(reader.at_end());
}

TEST(ArrowReader, ADictionaryThatStaysInPlaceIsCopiedOnce) {
  const auto batch = std::make_shared<OwnedArrowArray>(
      records({encoded({3}, strings(Rows(1000, std::string(100, 'w'))))}).build());
  ArrowReader reader(make_arrow_stream(export_schema(word_table()),
                                       [batch] { return detail::share(**batch, batch); }));
  const auto allocator = std::make_shared<CountingAllocator>();
  BlockWriter writer(reader.schema(), {.allocator = allocator});
  ASSERT_EQ(reader.append_to(writer), 1U);
  const std::uint64_t after_first = allocator->allocated;
  for (int round = 0; round < 100; ++round) {
    ASSERT_EQ(reader.append_to(writer), 1U);
  }
  EXPECT_LT(allocator->allocated - after_first, 100'000U);
}

TEST(ArrowReader, DictionariesThatReuseFreedMemoryAreNotMistakenForEachOther) {
  std::vector<TestArray> batches;
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    batches.push_back(records({encoded({0}, strings({std::string(1, letter)}))}));
  }
  ArrowReader reader(stream_of(word_table(), batches));
  BlockWriter writer(reader.schema());
  while (reader.append_to(writer) != 0) {
  }
  EXPECT_EQ(read_block(writer.finish().value()), describe_all(word_table(), batches));
}

OwnedArrowStream failing_stream(const std::exception_ptr& error) {
  return make_arrow_stream(export_schema(number_table()),
                           [error]() -> OwnedArrowArray { std::rethrow_exception(error); });
}

TEST(ArrowStreams, AFailedStreamKeepsFailingWithItsMessage) {
  OwnedArrowStream stream =
      failing_stream(std::make_exception_ptr(Error(ErrorCode::disk_full, "no room")));
  EXPECT_EQ(arrow_stream_error(*stream), nullptr);
  for (int attempt = 0; attempt < 2; ++attempt) {
    OwnedArrowArray batch;
    EXPECT_EQ(stream->get_next(stream.get(), batch.get()), ENOSPC);
    EXPECT_STREQ(stream->get_last_error(stream.get()), "no room");
  }
  EXPECT_NE(arrow_stream_error(*stream), nullptr);
}

TEST(ArrowStreams, ExceptionsCrossOurOwnStreamsUnchanged) {
  ArrowReader lost(failing_stream(std::make_exception_ptr(Error(ErrorCode::lost, "people/3"))));
  EXPECT_TRUE(refuses([&] { lost.next(); }, ErrorCode::lost, "people/3"));
  EXPECT_TRUE(refuses([&] { lost.at_end(); }, ErrorCode::lost, "people/3"));
  ArrowReader users(failing_stream(std::make_exception_ptr(std::domain_error("mine"))));
  EXPECT_THROW(users.at_end(), std::domain_error);
}

TEST(ArrowStreams, AnothersErrorBecomesOursAndNeverLooksLikeTheEnd) {
  OwnedArrowStream stream = stream_of(number_table(), {});
  stream->get_next = [](ArrowArrayStream* self, ArrowArray* /*out*/) {
    self->get_next = [](ArrowArrayStream* /*self*/, ArrowArray* out) {
      out->release = nullptr;
      return 0;
    };
    return EIO;
  };
  stream->get_last_error = [](ArrowArrayStream* /*self*/) { return "the cable is cut"; };
  ArrowReader reader(std::move(stream));
  EXPECT_TRUE(refuses([&] { reader.at_end(); }, ErrorCode::io, "the cable is cut"));
  EXPECT_TRUE(refuses([&] { reader.at_end(); }, ErrorCode::io, "the cable is cut"));
}

TEST(ArrowStreams, AConsumedStreamIsRefused) {
  EXPECT_TRUE(
      refuses([] { ArrowReader{OwnedArrowStream()}; }, ErrorCode::invalid_argument, "consumed"));
}

TEST(ArrowScan, NothingIsDecodedUntilItIsPulledAndBoundsSkipChunks) {
  const Block block =
      write_block(number_table(), {records({numbers<std::int64_t>({1, 2, 3, 4})})}, {.rows = 2});
  ArrowScan scan(block.scan({.filter = {{"n", Op::greater, 3}}}));
  EXPECT_EQ(scan.stats().chunks_read, 0U);
  EXPECT_EQ(describe(number_table(), *scan.next()), Rows{"{4}"});
  EXPECT_FALSE(scan.next());
  EXPECT_EQ(scan.stats().chunks_skipped, 1U);
}

TEST(ArrowScan, NoColumnsStillGiveRowCounts) {
  const Block block = write_block(number_table(), {records({noise(3)})});
  EXPECT_EQ(read_block(block, {.columns = std::vector<std::string>{}}), (Rows{"{}", "{}", "{}"}));
}

TEST(ArrowScan, AChildOutlivesItsBatchItsScanAndItsBlock) {
  const Schema schema = table({number_table().children[0], word_table().children[0]});
  const TestArray batch = records({noise(5000), encoded(std::vector<int>(5000), strings({"w"}))});
  const auto budget = std::make_shared<Budget>(1 << 30);
  OwnedArrowArray first;
  OwnedArrowArray second;
  {
    BlockWriter writer(schema, {budget});
    ASSERT_EQ(append_arrow(writer, *batch.build()), 5000U);
    const OwnedArrowArray exported = ArrowScan(writer.finish()->scan()).next();
    first = OwnedArrowArray(exported->children[0]);
    second = OwnedArrowArray(exported->children[1]);
  }
  EXPECT_EQ(describe(schema.children[0], *first),
            describe(schema.children[0], *batch.children[0].build()));
  first.reset();
  EXPECT_EQ(budget->used, 0U);
  EXPECT_EQ(describe(schema.children[1], *second), Rows(5000, "w"));
}

}  // namespace
}  // namespace colstash::testing
