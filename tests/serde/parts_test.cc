// A pass over a file reads the parts that it needs, and checks all that it reads.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "colstash/inspect.h"
#include "serde/block/block_data.h"
#include "serde/column/column_filling.h"
#include "serde/random_data.h"
#include "serde/sample_blocks.h"

namespace colstash::test {
namespace {

constexpr std::size_t kChunkRows = 500;
constexpr std::size_t kChunks = 4;

// "key" is even everywhere, and odd only in the last chunk. "row" counts the rows.
Block sample(std::size_t chunks = kChunks) {
  const Field pair =
      field("pair", Type::record, false, {field("left", Type::int64), field("right", Type::int64)});
  const Schema schema = table({field("row", Type::int64), field("key", Type::int64),
                               field("a", Type::int64), field("b", Type::int64), pair});
  std::mt19937_64 random(1);
  const auto fill = [&](Column& root, std::size_t row) {
    const auto key =
        static_cast<std::int64_t>(2 * (random() % 100) + (row + 1 == kChunks * kChunkRows ? 1 : 0));
    detail::buffers_of(root.child(0)).values.push(static_cast<std::int64_t>(row));
    detail::buffers_of(root.child(1))
        .values.push(row + 1 == kChunks * kChunkRows ? std::int64_t{101} : key);
    for (Column* noise :
         {&root.child(2), &root.child(3), &root.child(4).child(0), &root.child(4).child(1)}) {
      detail::buffers_of(*noise).values.push(static_cast<std::int64_t>(random() >> 34));
    }
  };
  return make_block(schema, chunks * kChunkRows, fill, {.rows = kChunkRows});
}

class Parts : public testing::Test {
 protected:
  // The bytes of its chunks that `pass` reads from the file.
  std::uint64_t bytes_read(const std::function<void(const Block&)>& pass) {
    const Block opened = open_as_file(bytes_of(block), &traffic);
    traffic = {};
    pass(opened);
    std::erase_if(traffic.reads, [](const FileRange& read) { return read.offset == 0; });
    std::uint64_t bytes = 0;
    for (const FileRange& read : traffic.reads) {
      bytes += read.size;
    }
    return bytes;
  }

  std::uint64_t stored(std::size_t column, std::size_t begin = 0, std::size_t end = kChunks) const {
    std::uint64_t bytes = 0;
    for (std::size_t chunk = begin; chunk < end; ++chunk) {
      bytes += inspect_chunk(block, chunk).columns[column].bytes;
    }
    return bytes;
  }

  Block block = sample();
  FileTraffic traffic;
};

TEST_F(Parts, ASumReadsOnlyItsColumn) {
  EXPECT_EQ(bytes_read([&](const Block& file) { EXPECT_EQ(file.sum("a"), block.sum("a")); }),
            stored(2));
  EXPECT_EQ(bytes_read([&](const Block& file) { EXPECT_EQ(file.max("a"), block.max("a")); }), 0U);
}

TEST_F(Parts, OneFieldOfARecordIsReadAlone) {
  const ScanOptions options{
      .as = table({field("pair", Type::record, false, {field("right", Type::int64)})})};
  std::uint64_t right = 0;
  for (std::size_t chunk = 0; chunk < kChunks; ++chunk) {
    right += inspect_chunk(block, chunk).columns[4].children[1].bytes;
  }
  EXPECT_EQ(bytes_read([&](const Block& file) {
              EXPECT_EQ(read_lines(file.scan(options)), read_lines(block.scan(options)));
            }),
            right);
}

TEST_F(Parts, APathReadsOnlyItsField) {
  std::uint64_t right = 0;
  for (std::size_t chunk = 0; chunk < kChunks; ++chunk) {
    right += inspect_chunk(block, chunk).columns[4].children[1].bytes;
  }
  EXPECT_EQ(
      bytes_read([](const Block& file) { read_lines(file.scan({.columns = {{"pair.right"}}})); }),
      right);
  EXPECT_EQ(bytes_read([](const Block& file) { file.sum("pair.right"); }), right);
  EXPECT_EQ(bytes_read([](const Block& file) { file.count({{"pair.right", Op::less, 1 << 29}}); }),
            right);
  EXPECT_EQ(bytes_read([](const Block& file) { file.count({{"pair.right", Op::less, 0}}); }), 0U);
}

TEST_F(Parts, ALaterBranchIsReadOnlyWhereItCouldChangeAnAnswer) {
  const Condition odd{"key", Op::equal, 101};
  const Condition either = Condition("a", Op::less, 1 << 29) | Condition("b", Op::less, 1 << 29);
  const Condition first_row{"row", Op::equal, 0};
  const std::uint64_t needed = stored(1) + stored(2, kChunks - 1) + stored(3, kChunks - 1);
  for (const Condition& condition : {odd & either, (!odd) | either}) {
    EXPECT_LE(bytes_read([&](const Block& file) { file.count({condition}); }), needed);
    std::uint64_t announced = 0;
    for (const FileRange& hint : traffic.hints) {
      announced += hint.size;
    }
    EXPECT_LE(announced, needed);
  }
  EXPECT_LE(bytes_read([&](const Block& file) { file.count({first_row | (odd & either)}); }),
            needed + bytes_read([&](const Block& file) { file.count({first_row}); }));
}

TEST_F(Parts, OtherColumnsAreReadOnlyWhereARowMatched) {
  const ScanOptions options{.columns = {{"key", "b"}}, .filter = {{"key", Op::equal, 101}}};
  EXPECT_EQ(
      bytes_read([&](const Block& file) { EXPECT_EQ(read_lines(file.scan(options)).size(), 1U); }),
      stored(1) + stored(3, kChunks - 1));
  std::uint64_t announced = 0;
  for (const FileRange& hint : traffic.hints) {
    announced += hint.size;
  }
  EXPECT_LE(announced, stored(1) + stored(3, kChunks - 1));
}

TEST_F(Parts, NeighboursAreReadTogether) {
  bytes_read([](const Block& file) { read_lines(file.scan({.columns = {{"b", "a"}}})); });
  EXPECT_EQ(traffic.reads.size(), kChunks);
  bytes_read([](const Block& file) { read_lines(file.scan()); });
  EXPECT_EQ(traffic.reads.size(), kChunks);
}

TEST_F(Parts, TheNextChunksAreAskedForBeforeTheFirstIsDecoded) {
  bytes_read([](const Block& file) {
    file.scan({.columns = {{"a"}}, .filter = {{"row", Op::less, 3 * kChunkRows}}}).next();
  });
  ASSERT_EQ(traffic.reads.size(), 1U);
  const std::vector<FileRange> hints = traffic.hints;
  bytes_read([](const Block& file) { file.slice(1, 3).sum("a"); });
  EXPECT_EQ(hints, traffic.reads);
}

TEST_F(Parts, AChangedByteIsAnErrorIfItIsReadAndElseChangesNothing) {
  block = sample(1);
  const Filter filter{{"key", Op::less, 100}};
  const Scalar sum = block.sum("b", filter);
  bytes_read([&](const Block& file) { file.sum("b", filter); });
  const ChunkInfo chunk = inspect_chunk(block, 0);
  const BlockBytes bytes = bytes_of(block);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const bool in_chunk = at >= chunk.offset && at < chunk.offset + chunk.bytes;
    const bool is_read =
        !in_chunk || std::ranges::any_of(traffic.reads, [&](const FileRange& read) {
          return at >= read.offset && at < read.offset + read.size;
        });
    BlockBytes changed = bytes;
    changed[at] ^= static_cast<std::byte>(1U << (at % 8));
    if (is_read) {
      ASSERT_TRUE(fails_with(ErrorCode::corrupt, {"sample.block"}, [&] {
        open_as_file(changed).sum("b", filter);
      })) << at;
    } else {
      ASSERT_EQ(open_as_file(changed).sum("b", filter), sum) << at;
      ASSERT_TRUE(fails_with(ErrorCode::corrupt, {"checksum"}, [&] {
        open_as_file(changed).scan().next();
      })) << at;
      ASSERT_TRUE(fails_with(ErrorCode::corrupt, {"checksum"}, [&] {
        open_as_file(changed).verify();
      })) << at;
    }
    ASSERT_THROW(adopt(changed), Error) << at;
  }
}

TEST_F(Parts, TheFieldsOfARecordHaveBounds) {
  const ColumnInfo left = inspect_chunk(block, 0).columns[4].children[0];
  EXPECT_GE(left.low.as_int64(), 0);
  EXPECT_LT(left.low.as_int64(), left.high.as_int64());
  EXPECT_LT(left.high.as_int64(), std::int64_t{1} << 30);
}

TEST(PartsOfAnyType, AFileGivesWhatMemoryGives) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    RandomData data(seed);
    const Schema schema =
        table({data.make_field("a", 3), field("noise", Type::int64), data.make_field("b", 3)});
    Lines as;
    Lines bs;
    std::vector<bool> kept;
    const auto fill = [&](Column& root, std::size_t /*row*/) {
      const auto noise = static_cast<std::int64_t>(data.below(std::size_t{1} << 62));
      as.push_back(data.push_row(root.child(0)));
      detail::buffers_of(root.child(1)).values.push(noise);
      bs.push_back(data.push_row(root.child(2)));
      kept.push_back(noise < std::int64_t{1} << 58);
    };
    const Block block = make_block(schema, 1300, fill, {.rows = 600});
    ASSERT_GT(
        detail::data_of(block)->footer().parts(detail::data_of(block)->footer().chunk(0)).size(),
        3U);
    Lines only_b;
    Lines some_a;
    for (std::size_t row = 0; row < kept.size(); ++row) {
      only_b.push_back("{" + bs[row] + "}");
      if (kept[row]) {
        some_a.push_back("{" + as[row] + "}");
      }
    }
    const BlockBytes bytes = bytes_of(block);
    for (const Block& copy : {block, open_as_file(bytes), adopt(bytes)}) {
      EXPECT_EQ(read_lines(copy.scan({.columns = {{"b"}}})), only_b);
      EXPECT_EQ(read_lines(copy.scan(
                    {.columns = {{"a"}}, .filter = {{"noise", Op::less, std::int64_t{1} << 58}}})),
                some_a);
    }
    EXPECT_EQ(read_lines(open_as_file(bytes_of(block.slice(1, 3))).scan({.columns = {{"b"}}})),
              Lines(only_b.begin() + 600, only_b.end()));
  }
}

}  // namespace
}  // namespace colstash::test
