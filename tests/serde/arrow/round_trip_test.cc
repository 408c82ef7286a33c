// Every layout of Arrow's, in and out.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "colstash/error.h"
#include "test_array.h"

namespace colstash::testing {
namespace {

constexpr std::nullopt_t kNone = std::nullopt;

struct Sample {
  Field field;
  TestArray array;
  Rows rows;
};

void PrintTo(const Sample& sample, std::ostream* out) {
  *out << sample.field.name;
}

Field sized(Field field, std::int32_t size) {
  field.size = size;
  return field;
}

Field in_runs(Field field, Type end_type) {
  field.run_end_type = end_type;
  return field;
}

Field coded(Field field) {
  field.type_codes = {9, 4};
  return field;
}

std::vector<Sample> samples() {
  const Field item = nullable("item", Type::int16);
  const Field text = nullable("text", Type::string);
  const Field word = nullable("word", Type::dictionary, {nullable("", Type::string)});
  const Field entries{"entries", Type::record, false, {{"key", Type::string}, item}};
  const TestArray items = numbers<std::int16_t>({1, 2, 3, 4, 5, 6}).valid("111101");
  const TestArray words =
      encoded({1, 77, 0, 2}, strings({"a", "b", "?"}).valid("110")).valid("1011");
  const std::string far = "longer than twelve bytes";
  const std::string codes = raw<std::int8_t>({4, 9, 9, 4});
  return {
      {nullable("null", Type::null), {3}, {"null", "null", "null"}},
      {nullable("boolean", Type::boolean),
       {11, {bits("11011111110"), bits("10100110011")}},
       {"true", "false", "null", "false", "false", "true", "true", "false", "false", "true",
        "null"}},
      {item, items, {"1", "2", "3", "4", "null", "6"}},
      {text, strings({"ab", "under a null", "", "c"}).valid("1011"), {"ab", "null", "", "c"}},
      {nullable("large_string", Type::large_string),
       {3, {kNone, raw<std::int64_t>({2, 3, 3, 5}), "..abc"}},
       {"a", "", "bc"}},
      {nullable("string_view", Type::string_view),
       {5,
        {bits("11011"),
         inline_view("twelve bytes") + far_view(far, 1, 2) + far_view(far, 9, -1) +
             inline_view("") + inline_view("abcde"),
         "", ".." + far, raw<std::int64_t>({0, 26})}},
       {"twelve bytes", far, "null", "", "abcde"}},
      {sized(nullable("fixed_binary", Type::fixed_binary), 2),
       {4, {bits("1001"), "abcdefgh"}},
       {"ab", "null", "null", "gh"}},
      {sized(nullable("no_bytes", Type::fixed_binary), 0), {2, {bits("10"), kNone}}, {"", "null"}},
      {nullable("list", Type::list, {item}),
       lists({0, 1, 3, 3, 5}, items.slice(1, 5)).valid("1011"),
       {"[2]", "null", "[]", "[null,6]"}},
      {nullable("large_list", Type::large_list, {item}),
       {2, {kNone, raw<std::int64_t>({1, 3, 4})}, {items}},
       {"[2,3]", "[4]"}},
      {nullable("list_view", Type::list_view, {item}),
       {4, {bits("1101"), raw<int>({3, 0, 99, 1}), raw<int>({3, 2, 99, 2})}, {items}},
       {"[4,null,6]", "[1,2]", "null", "[2,3]"}},
      {nullable("large_list_view", Type::large_list_view, {item}),
       {2, {kNone, raw<std::int64_t>({6, 0}), raw<std::int64_t>({0, 1})}, {items}},
       {"[]", "[1]"}},
      {sized(nullable("fixed_list", Type::fixed_list, {item}), 2),
       {3, {bits("101")}, {items}},
       {"[1,2]", "null", "[null,6]"}},
      {sized(nullable("fixed_list_of_words", Type::fixed_list, {word}), 2),
       {2, {bits("01")}, {words}},
       {"null", "[a,null]"}},
      {nullable("map", Type::map, {entries}),
       lists({0, 2, 3}, records({strings({"x", "y", "z"}), items.slice(3, 3)})),
       {"[{x,4},{y,null}]", "[{z,6}]"}},
      {nullable("record", Type::record, {item, word}),
       records({items.slice(2, 4), words}).valid("1110"),
       {"{3,b}", "{4,null}", "{null,a}", "null"}},
      {nullable("empty_record", Type::record), {3, {bits("101")}}, {"{}", "null", "{}"}},
      {coded(nullable("dense_union", Type::dense_union, {item, text})),
       {4, {codes, raw<int>({1, 4, 5, 1})}, {items, strings({"unused", "t"})}},
       {"text:t", "item:null", "item:6", "text:t"}},
      {coded(nullable("sparse_union", Type::sparse_union, {item, word})),
       {4, {codes}, {items.slice(2, 4), words}},
       {"word:b", "item:4", "item:null", "word:null"}},
      {coded(nullable("union_of_nothing", Type::sparse_union,
                      {nullable("empty", Type::record), nullable("none", Type::null)})),
       {4, {codes}, {{4, {bits("1101")}}, {4}}},
       {"none:null", "empty:{}", "empty:null", "none:null"}},
      {word, words, {"b", "null", "a", "null"}},
      {nullable("no_entries", Type::dictionary, {nullable("", Type::string)}),
       encoded({5, -1}, {0, {kNone, kNone, kNone}}).valid("00"),
       {"null", "null"}},
      {nullable("nested_dictionary", Type::dictionary, {nullable("", Type::list, {word})}),
       encoded({1, 0, 1}, lists({0, 1, 3}, words)),
       {"[null,a]", "[b]", "[null,a]"}},
      {in_runs(nullable("runs", Type::int16), Type::int16),
       {6, {}, {numbers<std::int16_t>({3, 5, 9}), items.slice(3, 3)}},
       {"4", "4", "4", "null", "null", "6"}},
      {in_runs(nullable("runs_of_words", Type::dictionary, word.children), Type::int64),
       {4, {}, {numbers<std::int64_t>({0, 2, 3, 4}).slice(1, 3), words}},
       {"b", "b", "null", "a"}},
  };
}

Rows in_table(Rows rows) {
  for (std::string& row : rows) {
    row = "{" + row + "}";
  }
  return rows;
}

class EveryLayout : public ::testing::TestWithParam<Sample> {};

INSTANTIATE_TEST_SUITE_P(Arrow, EveryLayout, ::testing::ValuesIn(samples()),
                         ::testing::PrintToStringParamName());

TEST_P(EveryLayout, EverySliceComesBackWhetherTheColumnOrTheBatchHasTheOffset) {
  const auto& [field, array, rows] = GetParam();
  ASSERT_EQ(describe(field, *array.build()), rows);
  for (std::int64_t begin = 0; begin <= array.length; ++begin) {
    for (std::int64_t end = begin; end <= array.length; ++end) {
      const Rows expected = in_table({rows.begin() + begin, rows.begin() + end});
      const TestArray sliced_column = records({array.slice(begin, end - begin)});
      const TestArray sliced_batch = records({array}).slice(begin, end - begin);
      EXPECT_EQ(read_block(write_block(table({field}), {sliced_column})), expected);
      EXPECT_EQ(read_block(write_block(table({field}), {sliced_batch})), expected);
    }
  }
}

TEST(StringViews, OfEveryLengthComeBackFromSeveralBuffers) {
  const Field field = nullable("v", Type::string_view);
  for (const std::size_t longest : {12, 13, 32, 33, 64, 90}) {
    Rows rows;
    std::string views;
    std::array<std::string, 2> data;
    for (std::size_t row = 0; row < 600; ++row) {
      const std::string& text =
          rows.emplace_back(row * 7 % (longest + 1), static_cast<char>('a' + row % 26));
      const auto buffer = static_cast<std::int32_t>(row / 50 % 2);
      const auto offset = static_cast<std::int32_t>(data[buffer].size());
      views += text.size() <= 12 ? inline_view(text) : far_view(text, buffer, offset);
      data[buffer] += text;
    }
    const std::string sizes = raw<std::uint64_t>({data[0].size(), data[1].size()});
    const TestArray array{600, {std::nullopt, views, data[0], data[1], sizes}};
    EXPECT_EQ(read_block(write_block(table({field}), {records({array})})), in_table(rows));
  }
}

TEST_P(EveryLayout, BatchesOfOneRowMergeIntoOneChunk) {
  const auto& [field, array, rows] = GetParam();
  std::vector<TestArray> batches;
  for (std::int64_t row = 0; row < array.length; ++row) {
    batches.push_back(records({array.slice(row, 1)}));
  }
  const Block block = write_block(table({field}), batches);
  EXPECT_EQ(block.chunk_count(), 1U);
  EXPECT_EQ(read_block(block), in_table(rows));
  EXPECT_EQ(read_block(block, {.batch_rows = 2}), in_table(rows));
}

TEST_P(EveryLayout, ABatchSplitsAcrossChunks) {
  const auto& [field, array, rows] = GetParam();
  const Block block = write_block(table({field}), {records({array})}, {.rows = 1});
  EXPECT_EQ(block.chunk_count(), rows.size());
  EXPECT_EQ(read_block(block), in_table(rows));
}

TEST_P(EveryLayout, AStreamOfPlainArraysBecomesOneColumn) {
  const auto& [field, array, rows] = GetParam();
  ArrowReader reader(stream_of(field, {array, array.slice(0, 0)}));
  BlockWriter writer(reader.schema());
  while (reader.append_to(writer) != 0) {
  }
  const Block block = writer.finish().value();
  EXPECT_EQ(table_schema(block.schema()), table_schema(field));
  EXPECT_EQ(read_block(block), in_table(rows));
}

TEST_P(EveryLayout, RowsAreHandedBackFromAnyPosition) {
  const auto& [field, array, rows] = GetParam();
  for (const bool plain : {true, false}) {
    const Schema schema = plain ? field : table({field});
    for (std::size_t taken = 1; taken <= rows.size(); ++taken) {
      ArrowReader reader(stream_of(schema, {plain ? array : records({array})}));
      BlockWriter writer(reader.schema(), {}, {.rows = 2});
      while (writer.rows() < taken) {
        ASSERT_NE(reader.append_to(writer, taken - writer.rows()), 0U);
      }
      const Schema imported = reader.schema();
      EXPECT_EQ(drain(imported, std::move(reader).hand_back(std::move(writer).take_back())),
                plain ? rows : in_table(rows));
    }
  }
}

TEST_P(EveryLayout, NullFixedListsOfItGetPlaceholders) {
  const auto& [field, array, rows] = GetParam();
  const Field outer = sized(nullable("outer", Type::fixed_list, {field}), 1);
  const TestArray batch = records({{2, {bits("01")}, {array}}});
  EXPECT_EQ(read_block(write_block(table({outer}), {batch})),
            in_table({"null", "[" + rows[1] + "]"}));
}

TEST(ArrowNulls, TheLastOfSomeBooleansSurvivesAsNull) {
  for (const std::size_t count : {3, 63, 64, 65}) {
    std::string flags;
    Rows expected;
    for (std::size_t row = 0; row < count; ++row) {
      flags += row % 2 == 0 ? '1' : '0';
      expected.emplace_back(row % 2 == 0 ? "{true}" : "{false}");
    }
    expected.back() = "{null}";
    const TestArray column{std::ssize(flags),
                           {bits(std::string(count - 1, '1') + "0"), bits(flags)}};
    const Block block = write_block(table({nullable("b", Type::boolean)}), {records({column})});
    EXPECT_EQ(read_block(block), expected);
    EXPECT_EQ(ArrowScan(block.scan()).next()->children[0]->null_count, 1);
  }
}

TEST(ArrowNulls, AnUnknownCountIsTakenFromTheBitmapOrIsZeroWithoutOne) {
  const Schema schema = table({nullable("n", Type::int32)});
  TestArray column = numbers<int>({1, 2, 3});
  column.null_count = -1;
  EXPECT_EQ(read_block(write_block(schema, {records({column})})), (Rows{"{1}", "{2}", "{3}"}));
  EXPECT_EQ(read_block(write_block(schema, {records({column.valid("010")})})),
            (Rows{"{null}", "{2}", "{null}"}));
}

TEST(ArrowNulls, BatchesWithAndWithoutBitmapsMerge) {
  const TestArray plain = records({numbers<int>({1})});
  const TestArray masked = records({numbers<int>({2, 3}).valid("01")});
  EXPECT_EQ(read_block(write_block(table({nullable("n", Type::int32)}), {plain, masked, plain})),
            (Rows{"{1}", "{null}", "{3}", "{1}"}));
}

TEST(ArrowNulls, TheyAreKeptEvenInAFieldThatIsNotNullable) {
  const TestArray batch = records({numbers<int>({1, 2}).valid("10")});
  EXPECT_EQ(read_block(write_block(table({{"n", Type::int32}}), {batch})), (Rows{"{1}", "{null}"}));
}

TEST(ArrowSlices, TenRowsSlicedToTheLastTwoGiveThoseTwo) {
  const TestArray batch = records({numbers<int>({0, 1, 2, 3, 4, 5, 6, 7, 8, 9}),
                                   strings({"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"})});
  const Schema schema = table({{"n", Type::int32}, {"s", Type::string}});
  EXPECT_EQ(read_block(write_block(schema, {batch.slice(8, 2)})), (Rows{"{8,i}", "{9,j}"}));

  BlockWriter writer(schema);
  EXPECT_EQ(append_arrow(writer, *batch.build(), 8), 2U);
  EXPECT_EQ(append_arrow(writer, *batch.build(), 3, 1), 1U);
  EXPECT_THROW(std::ignore = append_arrow(writer, *batch.build(), 11), Error);
  EXPECT_EQ(read_block(writer.finish().value()), (Rows{"{8,i}", "{9,j}", "{3,d}"}));
}

TEST(ArrowSlices, ChunksStayWithinTheirBytesHoweverUnevenTheRows) {
  Rows values(3000, "x");
  std::fill_n(values.begin() + 1000, 100, std::string(1000, 'y'));
  const Block block =
      write_block(table({{"s", Type::string}}), {records({strings(values)})}, {.bytes = 8192});
  EXPECT_EQ(read_block(block), in_table(values));
  for (std::size_t chunk = 0; chunk < block.chunk_count(); ++chunk) {
    Scan scan = block.slice(chunk, chunk + 1).scan({.batch_rows = values.size()});
    EXPECT_LE(scan.next()->bytes(), 8192U + sizeof(std::uint32_t));  // and the first offset
  }
}

TEST(ArrowSlices, ElementsThatTakeNoMemoryInArrowStillFillAChunk) {
  const Schema schema = table({nullable("l", Type::list, {nullable("item", Type::null)})});
  const TestArray batch = records({lists({0, 5000}, {5000})});
  EXPECT_EQ(write_block(schema, {batch, batch, batch}, {.bytes = 8192}).chunk_count(), 3U);
}

TEST(ArrowRuns, MergedBatchesAreSplitAgainForRunEndsOf16Bits) {
  const Schema schema = table({in_runs(nullable("r", Type::int32), Type::int16)});
  const TestArray batch =
      records({{30'000, {}, {numbers<std::int16_t>({30'000}), numbers<int>({7})}}});
  ArrowScan scan(write_block(schema, {batch, batch}).scan());
  std::int64_t rows = 0;
  while (const OwnedArrowArray piece = scan.next()) {
    EXPECT_LE(piece->length, 32'767);
    EXPECT_EQ(describe(schema, *piece).back(), "{7}");
    rows += piece->length;
  }
  EXPECT_EQ(rows, 60'000);
}

TEST(ArrowDictionaries, AnEmptyOneMayHaveIndicesUnderNullRecords) {
  const Field word = nullable("d", Type::dictionary, {nullable("", Type::string)});
  const Schema schema = table({nullable("r", Type::record, {word})});
  const TestArray indices = encoded({0, 0}, strings({}));
  const TestArray hidden = records({records({indices}).valid("00")});
  const TestArray hidden_or_null = records({records({indices.valid("10")}).valid("01")});
  EXPECT_EQ(read_block(write_block(schema, {hidden, hidden_or_null})),
            in_table({"null", "null", "null", "{null}"}));
  EXPECT_THROW(write_block(schema, {records({records({indices}).valid("01")})}), Error);
}

TEST(ArrowDictionaries, EntriesOrderAndIndicesAreKeptAndAChangeEndsTheChunk) {
  const Schema schema = table({nullable("d", Type::dictionary, {nullable("", Type::string)})});
  const TestArray first = records({encoded({2, 0}, strings({"z", "unused", "z"}))});
  const TestArray second = records({encoded({0}, strings({"y", "unused", "z"}))});
  const Block block = write_block(schema, {first, first, second, first});
  EXPECT_EQ(block.chunk_count(), 3U);
  EXPECT_EQ(read_block(block), in_table({"z", "z", "z", "z", "y", "z", "z"}));

  const OwnedArrowArray batch = ArrowScan(block.scan()).next();
  const ArrowArray& column = *batch->children[0];
  EXPECT_EQ(describe({.type = Type::int32}, column), (Rows{"2", "0", "2", "0"}));
  EXPECT_EQ(describe({.type = Type::string}, *column.dictionary), (Rows{"z", "unused", "z"}));
}

}  // namespace
}  // namespace colstash::testing
