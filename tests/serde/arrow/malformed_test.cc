// Arrays whose structure is wrong, or past the limits.
#include <gtest/gtest.h>

#include <tuple>

#include "refusal.h"
#include "test_array.h"

namespace colstash::testing {
namespace {

constexpr std::nullopt_t kNone = std::nullopt;

::testing::AssertionResult is_refused(const Field& field, const TestArray& column,
                                      std::string_view words,
                                      ErrorCode code = ErrorCode::invalid_argument) {
  return refuses([&] { write_block(table({field}), {records({column})}); }, code, words);
}

Field item() {
  return nullable("item", Type::int32);
}

TestArray items() {
  return numbers<int>({1, 2, 3});
}

TEST(MalformedArrow, CountsOfBuffersChildrenAndRowsAreChecked) {
  EXPECT_TRUE(is_refused(item(), {1, {kNone}}, "'item' is malformed: it has 1 buffers"));
  EXPECT_TRUE(is_refused(item(), {1, {kNone, kNone}}, "buffer of values is missing"));
  EXPECT_TRUE(is_refused(item(), items().slice(-1, 1), "offset -1"));
  EXPECT_TRUE(is_refused(item(), items().slice(0, -1), "length -1"));
  EXPECT_TRUE(is_refused(item(), lists({0, 1}, items()), "it has 1 children"));
  EXPECT_TRUE(is_refused(item(), encoded({0}, items()), "it has a dictionary"));
  TestArray miscounted = items();
  miscounted.null_count = 1;
  EXPECT_TRUE(is_refused(item(), miscounted, "no validity bitmap"));
  EXPECT_TRUE(is_refused(nullable("r", Type::record, {item()}), records({items()}).slice(1, 3),
                         "'r.item' is malformed: it has 3 rows, but its parent needs 4"));
  Field pairs = nullable("p", Type::fixed_list, {item()});
  pairs.size = 2;
  EXPECT_TRUE(is_refused(pairs, {2, {kNone}, {items()}}, "its parent needs 4"));
}

TEST(MalformedArrow, AReleasedBatchOrChildIsRefused) {
  BlockWriter writer(table({item()}));
  OwnedArrowArray batch = records({items()}).build();
  const auto append = [&] { std::ignore = append_arrow(writer, *batch); };
  const OwnedArrowArray moved_child(batch->children[0]);
  EXPECT_TRUE(refuses(append, ErrorCode::invalid_argument, "'item' is malformed: an array is"));
  batch.reset();
  EXPECT_TRUE(refuses(append, ErrorCode::invalid_argument, "already released"));
}

TEST(MalformedArrow, OffsetsMustAscendWithinTheirElements) {
  const Field text = nullable("text", Type::string);
  const Field list = nullable("list", Type::list, {item()});
  for (const std::vector<int>& offsets : std::vector<std::vector<int>>{{0, 2, 1, 3},
                                                                       {0, 900, 2, 3},
                                                                       {-1, 0, 1, 3},
                                                                       {0, -5, 1, 3},
                                                                       {3, 2, 1, 0},
                                                                       {0, 1, 2, -3}}) {
    EXPECT_TRUE(is_refused(text, {3, {kNone, raw(offsets), "abc"}}, "offset"));
    EXPECT_TRUE(is_refused(list, lists(offsets, items()), "'list'"));
  }
  const std::vector<std::int64_t> wrapping{0, (std::int64_t{1} << 32) + 1, 2};
  EXPECT_TRUE(
      is_refused(nullable("l", Type::large_string), {2, {kNone, raw(wrapping), "ab"}}, "offsets"));
  EXPECT_TRUE(is_refused(list, lists({0, 4}, items()), "its parent needs 4"));
  EXPECT_TRUE(is_refused(text, {1, {kNone, raw<int>({0, 1}), kNone}}, "bytes is missing"));
}

TEST(MalformedArrow, ViewsMustLieInsideWhatTheyView) {
  const Field list = nullable("list", Type::list_view, {item()});
  for (const auto& [offset, size] : {std::pair{2, 2}, {-1, 1}, {1, -1}, {4, 0}}) {
    EXPECT_TRUE(
        is_refused(list, {1, {kNone, raw<int>({offset}), raw<int>({size})}, {items()}}, "'list'"));
  }
  const std::string text(20, 'x');
  const auto viewing = [&](const std::string& view) {
    return TestArray{1, {kNone, view, text, raw<std::int64_t>({20})}};
  };
  const Field field = nullable("v", Type::string_view);
  EXPECT_TRUE(is_refused(field, viewing(far_view(text, 1, 0)), "data buffer 1, which it lacks"));
  EXPECT_TRUE(is_refused(field, viewing(far_view(text, -1, 0)), "which it lacks"));
  EXPECT_TRUE(is_refused(field, viewing(far_view(text, 0, 1)), "outside data buffer 0"));
  EXPECT_TRUE(is_refused(field, viewing(far_view(text, 0, -1)), "outside data buffer 0"));
  EXPECT_TRUE(is_refused(field, viewing(raw<int>({-4, 0, 0, 0})), "negative size"));
}

TEST(MalformedArrow, ABadStringViewIsRefusedAmongGoodOnes) {
  const std::string text(20, 'x');
  const std::string good = far_view(text, 0, 0);
  const auto among_good = [&](const std::string& view) {
    const std::string views = good + view + good + good + good + good;
    return TestArray{6, {kNone, views, std::string(100, 'x'), raw<std::int64_t>({100})}};
  };
  const Field field = nullable("v", Type::string_view);
  EXPECT_TRUE(is_refused(field, among_good(far_view(text, 1, 0)), "row 1 is in data buffer 1"));
  EXPECT_TRUE(is_refused(field, among_good(far_view(text, 0, 81)), "row 1 reaches outside"));
  EXPECT_TRUE(is_refused(field, among_good(far_view(text, 0, -1)), "row 1 reaches outside"));
}

TEST(MalformedArrow, TypeCodesAndUnionOffsetsAreChecked) {
  const Field dense = nullable("u", Type::dense_union, {item()});
  const auto row = [](std::int8_t code, int offset) {
    return TestArray{1, {raw<std::int8_t>({code}), raw<int>({offset})}, {items()}};
  };
  EXPECT_TRUE(is_refused(dense, row(1, 0), "type code 1"));
  EXPECT_TRUE(is_refused(dense, row(-1, 0), "type code -1"));
  EXPECT_TRUE(is_refused(dense, row(0, 3), "offset 3 into a child of 3 rows"));
  EXPECT_TRUE(is_refused(dense, row(0, -1), "offset -1"));
  EXPECT_TRUE(is_refused(nullable("u", Type::sparse_union, {item()}),
                         {4, {std::string(4, '\0')}, {items()}}, "its parent needs 4"));
}

TEST(MalformedArrow, DictionaryIndicesMustBeInRange) {
  Field field = nullable("d", Type::dictionary, {item()});
  EXPECT_TRUE(is_refused(field, encoded({0, 3}, items()), "index 3 into a dictionary of 3"));
  EXPECT_TRUE(is_refused(field, encoded({-1}, items()), "negative index"));
  EXPECT_TRUE(is_refused(field, encoded({0, 0}, numbers<int>({})).valid("01"), "dictionary of 0"));
  EXPECT_TRUE(is_refused(field, items(), "its dictionary is missing"));

  TestArray high_bit = numbers<std::uint8_t>({200});
  high_bit.dictionary = {numbers(std::vector<int>(256, 5))};
  field.index_type = Type::int8;
  EXPECT_TRUE(is_refused(field, high_bit, "negative index"));
  field.index_type = Type::uint8;
  EXPECT_EQ(write_block(table({field}), {records({high_bit})}).count(), 1U);
}

TEST(MalformedArrow, RunEndsMustAscendAndCoverTheRows) {
  Field field = item();
  field.run_end_type = Type::int32;
  const auto runs = [](const std::vector<int>& ends) {
    return TestArray{5, {}, {numbers(ends), items()}};
  };
  EXPECT_TRUE(is_refused(field, runs({2, 2, 5}), "do not ascend: 2 follows 2"));
  EXPECT_TRUE(is_refused(field, runs({0, 2, 5}), "do not ascend"));
  EXPECT_TRUE(is_refused(field, runs({1, 2, 4}), "stop at 4, short of 5"));
  EXPECT_TRUE(is_refused(field, runs({1, 2, 3, 5}), "its parent needs 4"));
}

TEST(MalformedArrow, ANullRowOfARecordBatchIsRefused) {
  EXPECT_TRUE(refuses([] { write_block(table({item()}), {records({items()}).valid("101")}); },
                      ErrorCode::invalid_argument, "row 1 of a record batch is null"));
  EXPECT_EQ(write_block(table({item()}), {records({items()}).valid("111")}).count(), 3U);
}

TEST(MalformedArrow, TheWriterKeepsEarlierRowsAndGoesOn) {
  BlockWriter writer(table({item(), nullable("text", Type::string)}));
  const TestArray good = records({numbers<int>({7}), strings({"ok"})});
  const TestArray bad =
      records({items().valid("010"), {3, {kNone, raw<int>({0, 2, 1, 3}), "abc"}}});
  EXPECT_EQ(append_arrow(writer, *good.build()), 1U);
  EXPECT_THROW(std::ignore = append_arrow(writer, *bad.build()), Error);
  EXPECT_EQ(append_arrow(writer, *good.build()), 1U);
  EXPECT_EQ(read_block(writer.finish().value()), (Rows{"{7,ok}", "{7,ok}"}));
}

TEST(ArrowLimits, AValueOf2GiBIsRefusedBeforeItIsRead) {
  for (const std::int64_t size : {std::int64_t{1} << 31, (std::int64_t{1} << 32) + 5}) {
    const std::string offsets = raw<std::int64_t>({0, size});
    EXPECT_TRUE(is_refused(nullable("s", Type::large_binary), {1, {kNone, offsets, "x"}},
                           "'s' has more than 2147483647", ErrorCode::limit_exceeded));
    EXPECT_TRUE(is_refused(nullable("l", Type::large_list, {nullable("item", Type::null)}),
                           {1, {kNone, offsets}, {{size}}}, "'l'", ErrorCode::limit_exceeded));
  }
}

TEST(ArrowLimits, WhatLiesUnderANullDoesNotCount) {
  const std::string offsets = raw<std::int64_t>({0, 1, std::int64_t{1} << 33});
  EXPECT_EQ(read_block(write_block(table({nullable("s", Type::large_string)}),
                                   {records({{2, {bits("10"), offsets, "x"}}})})),
            (Rows{"{x}", "{null}"}));
}

}  // namespace
}  // namespace colstash::testing
