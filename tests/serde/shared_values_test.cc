// Long values that recur are stored once a block, and read like any others.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "colstash/detail/stager.h"
#include "colstash/inspect.h"
#include "memory/budget.h"
#include "serde/block/block_data.h"
#include "serde/encodings/strings/shared.h"
#include "serde/format/node.h"
#include "serde/read/segment_reader.h"
#include "serde/read/shared_decoder.h"
#include "serde/sample_blocks.h"
#include "serde/write/fingerprint.h"
#include "serde/write/same_rows.h"

namespace colstash::test {
namespace {

using Values = std::vector<std::optional<std::string>>;

// It does not compress, and depends only on its arguments.
std::string noise(std::uint64_t number, std::size_t size) {
  std::mt19937_64 random(number);
  std::string text(size + sizeof(std::uint64_t), ' ');
  for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
    detail::store(&text[at], random());
  }
  text.resize(size);
  return text;
}

Values drawn_from(std::size_t distinct, std::size_t size, std::size_t rows) {
  std::mt19937_64 random(3);
  Values values(rows);
  std::ranges::generate(values, [&] { return noise(random() % distinct, size); });
  return values;
}

// Nulls, short values, long ones that come once, and long ones that recur.
Values assorted(std::size_t rows) {
  std::mt19937_64 random(5);
  Values values(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint64_t pick = random() % 40;
    if (row % 5 == 1) {
      values[row] = noise(pick, pick);
    } else if (row % 50 == 2) {
      values[row] = noise(1000 + row, 300);
    } else if (row % 5 != 3) {
      values[row] = noise(pick, 190 + pick * 20);
    }
  }
  return values;
}

Values values_of(Scan scan) {
  Values values;
  for (const Column& batch : scan) {
    const Column& column = batch.child(0);
    for (std::size_t row = 0; row < column.size(); ++row) {
      values.push_back(column.is_null(row) ? std::nullopt
                                           : std::optional<std::string>(column.string(row)));
    }
  }
  return values;
}

Block binary_block(const Values& values, std::size_t chunk_rows) {
  return block_of(Type::binary, values, {.rows = chunk_rows});
}

std::size_t segments_of(const Block& block) {
  return detail::data_of(block)->footer().segments().size() - block.chunk_count();
}

// Rows drawn from texts of about 4 KB whose long repeats suit `lz`.
Values documents(std::size_t distinct, std::size_t rows) {
  std::mt19937_64 random(7);
  std::vector<std::string> texts(distinct);
  for (std::string& text : texts) {
    while (text.size() < 4000) {
      const std::uint64_t phrase = random() % 200;
      for (const char byte : noise(phrase, 30 + phrase % 40)) {
        text += static_cast<char>('a' + (byte & 15));
      }
    }
  }
  Values values(rows);
  std::ranges::generate(values, [&] { return texts[random() % distinct]; });
  return values;
}

// Each chunk has 1 MB of text, from all over 10 MB of distinct values.
struct Scattered {
  static constexpr std::size_t kChunkRows = 250;
  static constexpr std::uint64_t kChunkText = kChunkRows * 4100;

  Values values = documents(2500, 10'000);
  BlockBytes bytes = bytes_of(binary_block(values, kChunkRows));
};

const Scattered& scattered() {
  static const Scattered sample;
  return sample;
}

std::uint64_t bytes_read(const FileTraffic& traffic) {
  std::uint64_t read = 0;
  for (const FileRange& range : traffic.reads) {
    read += range.size;
  }
  return read;
}

// The decoded size of those of a chunk's segments that are not quick to fetch from.
std::uint64_t packed_bytes(const Block& block, std::size_t chunk) {
  const detail::BlockData& data = *detail::data_of(block);
  const Field binary{.type = Type::binary};
  std::uint64_t bytes = 0;
  for (const std::uint64_t id : data.footer().summary(data.footer().chunk(chunk)).dictionaries) {
    const detail::SegmentEntry entry = data.footer().dictionary(id);
    detail::ByteReader reader({data.find(entry.whole()), entry.size});
    const bool quick =
        detail::strings::is_quick_to_fetch(detail::Node::read(reader, binary).values);
    bytes += quick ? 0 : entry.decoded_bytes;
  }
  return bytes;
}

TEST(SharedValues, EachIsStoredOnceWhateverItsSize) {
  for (const std::size_t size : {300U, 4000U, 70'000U}) {
    const Values values = drawn_from(30, size, 600);
    const Block block = binary_block(values, 40);
    EXPECT_LT(bytes_of(block).size(), 30 * size + 5000) << size;
    EXPECT_TRUE(values_of(block.scan()) == values) << size;
  }
}

TEST(SharedValues, OneThatFirstComesAloneIsStoredAtMostTwice) {
  Values values;
  for (std::size_t row = 0; row < 1000; ++row) {
    values.emplace_back(noise(row % 50, 2000));
  }
  const Block block = binary_block(values, 20);
  EXPECT_LT(bytes_of(block).size(), 2 * 50 * 2000 + 20'000U);
  EXPECT_TRUE(values_of(block.scan()) == values);
}

TEST(SharedValues, ValuesThatDoNotRecurAndBlocksOfOneChunkHaveNone) {
  EXPECT_EQ(segments_of(binary_block(drawn_from(1'000'000'000, 400, 1000), 100)), 0U);
  EXPECT_EQ(segments_of(binary_block(drawn_from(10, 400, 100), 1000)), 0U);
}

TEST(SharedValues, TheyAreFoundAtAnyDepth) {
  const Field item = field("item", Type::record, false, {field("text", Type::large_string)});
  const auto fill = [](Column& root, std::size_t row) {
    Column& list = root.child(0);
    if (list.offsets().empty()) {
      detail::buffers_of(list).offsets.push(std::uint32_t{0});
    }
    detail::buffers_of(list).offsets.push(list.offsets().back() + 2);
    push_string(list.child(0).child(0), noise(row % 7, 1000));
    push_string(list.child(0).child(0), "short");
  };
  const Schema schema = table({field("x", Type::list, false, {item})});
  const Block block = make_block(schema, 300, fill, {.rows = 30});
  EXPECT_LT(bytes_of(block).size(), 12'000U);
  EXPECT_TRUE(read_lines(block.scan()) == read_lines(make_block(schema, 300, fill).scan()));
}

TEST(SharedValues, EveryWayOfReadingAgreesWithTheRows) {
  const Values values = assorted(900);
  const Block written = binary_block(values, 100);
  ASSERT_NE(segments_of(written), 0U);
  for (const Block& block : {written, adopt(bytes_of(written)), open_as_file(bytes_of(written))}) {
    block.verify();
    for (const std::size_t batch_rows : {1U, 7U, 0U}) {
      EXPECT_TRUE(values_of(block.scan({.batch_rows = batch_rows})) == values);
    }
    for (const std::size_t row : {0U, 1U, 2U, 899U}) {
      const std::string& operand = values[row].value();
      Values lower;
      std::ranges::copy_if(values, std::back_inserter(lower),
                           [&](const auto& value) { return value && *value < operand; });
      EXPECT_TRUE(values_of(block.scan({.filter = {{"x", Op::less, operand}}})) == lower);
      const Values equal(static_cast<std::size_t>(std::ranges::count(values, operand)), operand);
      EXPECT_TRUE(values_of(block.scan({.filter = {{"x", Op::equal, operand}}})) == equal);
    }
  }
}

TEST(SharedValues, TheyReadAsADictionaryColumn) {
  const Schema coded = table({field("x", Type::dictionary, true, {field("", Type::binary)})});
  for (const Values& values : {assorted(300), drawn_from(20, 500, 300)}) {
    const Block block = binary_block(values, 50);
    EXPECT_TRUE(read_lines(block.scan({.as = coded})) == read_lines(block.scan()));
  }
}

TEST(SharedValues, ASliceTakesOnlyTheSegmentsThatItUses) {
  Values values;
  for (std::size_t row = 0; row < 400; ++row) {
    values.emplace_back(noise(row / 100 * 10 + row % 10, 1000));
  }
  const Block slice = adopt(bytes_of(binary_block(values, 50).slice(3, 4)));
  EXPECT_EQ(segments_of(slice), 1U);
  EXPECT_TRUE(values_of(slice.scan()) == Values(values.begin() + 150, values.begin() + 200));
}

TEST(SharedValues, AScanReadsEachSegmentOnce) {
  const BlockBytes bytes = bytes_of(binary_block(drawn_from(100, 3000, 2000), 50));
  FileTraffic traffic;
  const Block block = open_as_file(bytes, &traffic);
  traffic.reads.clear();
  EXPECT_EQ(values_of(block.scan()).size(), 2000U);
  EXPECT_LE(bytes_read(traffic), bytes.size());
}

TEST(SharedValues, OneRowOfAFileLoadsOneSegment) {
  FileTraffic traffic;
  const Block block = open_as_file(scattered().bytes, &traffic);
  traffic.reads.clear();
  EXPECT_TRUE(values_of(block.slice(35, 36).scan({.limit = 1})) ==
              Values{scattered().values[35 * Scattered::kChunkRows]});
  EXPECT_LE(traffic.reads.size(), 3U);  // the header, the chunk and the segment
  EXPECT_LT(bytes_read(traffic), Scattered::kChunkText / 4);
}

TEST(SharedValues, AFewRowsDecodeLittleMoreThanTheirOwnValues) {
  const auto budget = std::make_shared<detail::Budget>(1 << 30);
  const Block block = adopt(scattered().bytes, {budget});
  const std::uint64_t before = budget->used();
  Scan scan = block.slice(35, 36).scan({.limit = 30});
  ASSERT_EQ(scan.next()->size(), 30U);
  EXPECT_LT(budget->used() - before, Scattered::kChunkText);
}

TEST(SharedValues, AScanWithNoRoomOverdrawsByAboutAChunk) {
  const auto budget = std::make_shared<detail::Budget>(16 << 20);
  const Block block = adopt(scattered().bytes, {budget});
  const std::uint64_t rest = budget->limit() - budget->used();
  ASSERT_TRUE(budget->reserve(rest));
  std::uint64_t most = 0;
  for (Scan scan = block.scan({.batch_rows = 10}); scan.next() != nullptr;) {
    most = std::max<std::uint64_t>(most, budget->overdraft());
  }
  EXPECT_LT(most, 2 * Scattered::kChunkText);
  EXPECT_TRUE(values_of(block.scan()) == scattered().values);
  const std::string& operand = scattered().values[0].value();
  EXPECT_EQ(values_of(block.scan({.filter = {{"x", Op::equal, operand}}})).size(),
            static_cast<std::size_t>(std::ranges::count(scattered().values, operand)));
  budget->release(rest);
}

TEST(SharedValues, SmallBatchesDoNotEachLoadTheSegments) {
  FileTraffic traffic;
  const Block chunk = open_as_file(scattered().bytes, &traffic).slice(35, 36);
  traffic.reads.clear();
  const Values at_once = values_of(chunk.scan());
  const std::uint64_t once = bytes_read(traffic);
  traffic.reads.clear();
  EXPECT_TRUE(values_of(chunk.scan({.batch_rows = 1})) == at_once);
  EXPECT_LT(bytes_read(traffic), once * 5 / 2);
}

TEST(SharedValues, TheCacheDropsNothingThatAReaderHolds) {
  constexpr std::uint64_t kSegment = 400'000;  // two fit
  const Memory memory{std::make_shared<detail::Budget>(8 << 20)};
  detail::SharedValueCache cache;
  const auto first = cache.add(cache.make_room(0, kSegment, memory));
  auto second = cache.add(cache.make_room(1, kSegment, memory));
  EXPECT_EQ(cache.make_room(2, kSegment, memory), nullptr);
  EXPECT_EQ(cache.find(0), first);
  second.reset();
  EXPECT_NE(cache.make_room(2, kSegment, memory), nullptr);
  EXPECT_EQ(cache.find(1), nullptr);
}

TEST(SharedValues, ScatteredValuesMoveToSegmentsThatAreQuickToFetchFrom) {
  const Block block = adopt(scattered().bytes);
  EXPECT_GT(packed_bytes(block, 3), Scattered::kChunkText / 2);
  for (std::size_t chunk = 0; chunk < block.chunk_count(); ++chunk) {
    const std::uint64_t most = chunk < 20 ? (4 << 20) + Scattered::kChunkText : 100'000;
    EXPECT_LT(packed_bytes(block, chunk), most) << chunk;
  }
}

TEST(SharedValues, AScanWithASmallLimitLoadsEachPackedSegmentAboutOnce) {
  // They recur too thinly to be worth moving.
  const BlockBytes bytes = bytes_of(binary_block(documents(5000, 6000), 250));
  FileTraffic traffic;
  const Block block = open_as_file(bytes, &traffic, {std::make_shared<detail::Budget>(32 << 20)});
  traffic.reads.clear();
  EXPECT_EQ(values_of(block.scan()).size(), 6000U);
  EXPECT_LT(bytes_read(traffic), bytes.size() * 5 / 4);
}

TEST(SharedValues, AFewThatEveryReaderCanHoldStayPacked) {
  const Block block = binary_block(documents(300, 3000), 250);
  EXPECT_GT(packed_bytes(block, 11), 1'000'000U);
  EXPECT_LT(block.bytes(), 300 * 4000 / 4U);
}

TEST(SharedValues, AScanKeepsAnEighthOfTheLimit) {
  constexpr std::uint64_t kLimit = 4 << 20;
  Values values;
  for (std::size_t row = 0; row < 1000; ++row) {
    values.emplace_back(noise(row / 2, 5000));
  }
  const auto budget = std::make_shared<detail::Budget>(kLimit);
  const Block block = adopt(bytes_of(binary_block(values, 10)), {budget});
  std::uint64_t most = 0;
  for (Scan scan = block.scan(); scan.next() != nullptr;) {
    most = std::max(most, budget->used() + budget->overdraft() - block.bytes());
  }
  EXPECT_LT(most, kLimit / 8 + kLimit / 16);
}

TEST(SharedValues, AChunkUsesABoundedShareOfAllThatThereAre) {
  const Values values = drawn_from(300, 40'000, 1200);
  const Block block = binary_block(values, 10);
  const detail::Footer footer = detail::data_of(block)->footer();
  for (std::size_t chunk = 0; chunk < block.chunk_count(); ++chunk) {
    std::uint64_t bytes = 0;
    for (const std::uint64_t id : footer.summary(footer.chunk(chunk)).dictionaries) {
      bytes += footer.dictionary(id).decoded_bytes;
    }
    EXPECT_LT(bytes, 5U << 20);
  }
  EXPECT_TRUE(values_of(block.scan()) == values);
}

TEST(SharedValues, AFullWriterHandsThemBackAndKeepsToItsBudget) {
  for (const std::uint64_t limit : {40'000U, 150'000U, 600'000U}) {
    const auto budget = std::make_shared<detail::Budget>(limit);
    {
      BlockWriter writer(table({field("x", Type::binary)}), {budget});
      Values taken;
      const auto next = [&] { return noise(taken.size() / 40 + taken.size() % 5, 700); };
      const auto fill = [&](Column& root, std::size_t) { push_string(root.child(0), next()); };
      while (detail::Stager(writer).stage(1, fill) == 1) {
        taken.emplace_back(next());
      }
      EXPECT_TRUE(values_of(std::move(writer).take_back()) == taken) << limit;
    }
    EXPECT_LE(budget->peak(), limit);
    EXPECT_EQ(budget->used(), 0U);
  }
}

TEST(SharedValues, TheyAreFreedAsRowsAreHandedBack) {
  const auto budget = std::make_shared<detail::Budget>(2 << 20);
  BlockWriter writer(table({field("x", Type::binary)}), {budget});
  const auto fill = [&](Column& root, std::size_t) {
    push_string(root.child(0), noise(writer.rows() / 2, 2000));
  };
  while (detail::Stager(writer).stage(1, fill) == 1) {
  }
  const std::uint64_t rows = writer.rows();
  Scan rest = std::move(writer).take_back();
  while (rest.stats().rows < rows * 9 / 10) {
    ASSERT_NE(rest.next(), nullptr);
  }
  EXPECT_LT(budget->used(), 1U << 20);
}

TEST(SharedValues, TheyAreCountedInTheFirstChunkThatUsesThem) {
  const Block block = binary_block(drawn_from(5, 1000, 200), 50);
  const ColumnInfo first = inspect_chunk(block, 0).columns[0];
  EXPECT_TRUE(first.encoding.starts_with("shared("));
  EXPECT_GT(first.bytes, 5000U);
  EXPECT_LT(inspect_chunk(block, 1).columns[0].bytes, 200U);
  const detail::Bytes types = detail::data_of(block)->footer().type_table();
  EXPECT_FALSE(
      std::ranges::search(types, std::as_bytes(std::span(std::string_view("strings.shared"))))
          .empty());
}

TEST(SharedValues, TheSameRowsInOtherChunksAreRecognised) {
  Values values = assorted(500);
  const Block earlier = binary_block(values, 100);
  const detail::Footer footer = detail::data_of(earlier)->footer();
  EXPECT_TRUE(detail::has_same_rows(binary_block(values, 70), footer));
  std::swap(values[0], values[499]);
  EXPECT_FALSE(detail::has_same_rows(binary_block(values, 70), footer));
}

// Opens, as if from outside, a stream of two values in a block that shares five of 1,000 bytes.
void open_stream(std::uint64_t segment, std::uint32_t code, std::uint64_t own,
                 std::uint64_t most_bytes, bool verify = true) {
  const Block block = binary_block(drawn_from(5, 1000, 200), 50);
  detail::Buffer codes;
  codes.push(std::array<std::uint32_t, 2>{1, code});
  detail::Buffer out;
  detail::write_stream(out, detail::strings::kSharedId, [&] {
    for (const std::uint64_t number : {std::uint64_t{1}, segment, own}) {
      detail::write_varint(out, number);
    }
    detail::encode_numbers({detail::kUint32, codes.data(), 2}, {}, out);
  });
  detail::ReadContext context(detail::data_of(block), verify);
  detail::ByteReader reader(out.view());
  const auto decoder =
      detail::open_shared(reader, 2, {.untrusted = true, .max_bytes = most_bytes}, context);
  if (!verify) {
    detail::strings::StringList(nullptr).read(*decoder, 0, 2);
  }
}

TEST(SharedValues, TheirSizeIsCheckedAsTheyAreRead) {
  EXPECT_NO_THROW(open_stream(0, 5, 0, 2000, false));
  for (const std::uint32_t code : {1U, 5U}) {
    EXPECT_TRUE(fails_with(ErrorCode::corrupt, {"more bytes"},
                           [&] { open_stream(0, code, 0, 1999, false); }));
  }
}

TEST(SharedValues, AStreamFromOutsideIsChecked) {
  EXPECT_NO_THROW(open_stream(0, 5, 0, 2000));
  EXPECT_TRUE(fails_with(ErrorCode::corrupt, {"more bytes"}, [] { open_stream(0, 5, 0, 1999); }));
  EXPECT_TRUE(fails_with(ErrorCode::corrupt, {"no shared"}, [] { open_stream(0, 6, 0, 2000); }));
  EXPECT_TRUE(fails_with(ErrorCode::corrupt, {"lacks"}, [] { open_stream(1, 5, 0, 2000); }));
  EXPECT_TRUE(fails_with(ErrorCode::corrupt, {"disagree"}, [] { open_stream(0, 0, 0, 2000); }));
  EXPECT_TRUE(fails_with(ErrorCode::corrupt, {"disagree"}, [] { open_stream(0, 5, 1, 2000); }));
}

// XXH3 only adds up a word whose low half is that of its secret, so two such words can trade.
TEST(Fingerprints, ValuesWithOneChecksumStayApart) {
  Values twins(2, noise(1, 1000));
  for (std::uint64_t twin = 0; twin < 2; ++twin) {
    detail::store(twins[twin]->data(), twin << 32 | 0x396CFEB8);
    detail::store(twins[twin]->data() + 64, (1 - twin) << 32 | 0x2C81017C);
  }
  ASSERT_EQ(detail::checksum(std::as_bytes(std::span(*twins[0]))),
            detail::checksum(std::as_bytes(std::span(*twins[1]))));
  Values values;
  for (std::size_t row = 0; row < 100; ++row) {
    values.push_back(twins[row / 15 % 2]);
  }
  EXPECT_TRUE(values_of(binary_block(values, 10).scan()) == values);
}

TEST(Fingerprints, DictionariesWithOneChecksumStayApart) {
  const Schema schema = table({field("x", Type::dictionary, false, {field("", Type::uint64)})});
  const auto fill = [&](Column& root, std::size_t row) {
    auto entries = std::make_shared<Column>(detail::make_column(schema.children[0].children[0]));
    detail::Buffer& words = detail::buffers_of(*entries).values;
    words.append(noise(1, 800).data(), 800);
    words.data<std::uint64_t>()[0] = row << 32 | 0xA4A44072;
    words.data<std::uint64_t>()[8] = (1 - row) << 32 | 0x4EE679CB;
    detail::seal(*entries, 100);
    detail::set_dictionary(root.child(0), entries);
    detail::buffers_of(root.child(0)).values.push(0);
  };
  const Block block = make_block(schema, 2, fill, {.rows = 1});
  const detail::Footer footer = detail::data_of(block)->footer();
  ASSERT_EQ(footer.dictionary_count(), 2U);
  EXPECT_EQ(footer.dictionary(0).checksum, footer.dictionary(1).checksum);
  EXPECT_EQ(block.max("x"), Scalar(0x1'A4A4'4072));
}

TEST(Fingerprints, EveryByteAndTheSizeCount) {
  std::vector<std::byte> bytes(2100);
  std::vector<detail::Fingerprint> found;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    found.push_back(detail::fingerprint(detail::Bytes(bytes).first(at)));
    bytes[at] = std::byte{0x80};
    found.push_back(detail::fingerprint(bytes));
    bytes[at] = std::byte{0};
  }
  std::ranges::sort(found);
  EXPECT_EQ(std::ranges::adjacent_find(found), found.end());
}

}  // namespace
}  // namespace colstash::test
