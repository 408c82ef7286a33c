// Building conditions from others, and what they are planned as.
#include <gtest/gtest.h>

#include "colstash/limits.h"
#include "serde/read/filter_plan.h"
#include "serde/sample_blocks.h"

namespace colstash::test {
namespace {

Block digits() {
  return block_of<std::int64_t>(Type::int64, {0, 1, 2, 3, 4, 5, 6, 7, std::nullopt}, {.rows = 2});
}

Condition is(std::int64_t value) {
  return {"x", Op::equal, value};
}

TEST(ConditionTree, JoinsFollowSql) {
  const Block block = digits();
  EXPECT_EQ(block.count({is(1) | is(2)}), 2U);
  EXPECT_EQ(block.count({!(is(1) | is(2))}), 6U);
  EXPECT_EQ(block.count({!(is(1) & is(2))}), 8U);
  EXPECT_EQ(block.count({{Op::none_of, {is(1), is(2), is(3)}}}), 5U);
  EXPECT_EQ(block.count({{Op::none_of, {}}}), 9U);
  EXPECT_EQ(block.count({{"x", Op::between, {2, 4}}}), 3U);
  EXPECT_EQ(block.count({!Condition("x", Op::between, {Scalar(), 4})}), 3U);
  EXPECT_EQ(block.count({{"x", Op::not_in, {2, Scalar()}}}), 0U);
}

TEST(ConditionTree, OnlyJoinsJoinAndOnlyTestsTest) {
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"any_of"},
                         [] { return Condition(Op::less, {is(1)}); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"'x'", "operator"},
                         [] { digits().count({{"x", Op::any_of}}); }));
}

TEST(ConditionTree, BoundsSkipChunksUnderOrAndNot) {
  Scan scan = digits().scan({.filter = {is(0) | !Condition("x", Op::less, 6)}});
  while (scan.next() != nullptr) {
  }
  EXPECT_EQ(scan.stats().rows, 3U);
  EXPECT_EQ(scan.stats().chunks_skipped, 3U);
}

TEST(ConditionTree, TheTestsOfOneColumnBecomeOne) {
  const Schema schema = table({field("x", Type::int64), field("text", Type::string)});
  const Condition numbers = is(1) | Condition("x", Op::is_null) | !Condition("x", Op::less, 9);
  const Condition text =
      (Condition("text", Op::contains, "a") & !Condition("text", Op::like, "_b")) |
      Condition("text", Op::in, {"c", "d"});
  const detail::FilterPlan plan = detail::plan_filter(schema, {}, {numbers, text, !is(12)});
  ASSERT_EQ(plan.root.children.size(), 2U);
  EXPECT_TRUE(plan.root.children[0].test && plan.root.children[1].test);
}

TEST(ConditionTree, AChainMayBeVeryLongOnEitherSide) {
  Condition evens = is(0);
  for (std::int64_t step = 1; step < 100'000; ++step) {
    evens = step % 2 == 0 ? evens | is(2 * step) : is(2 * step) | evens;
  }
  EXPECT_EQ(digits().count({evens, !!evens}), 4U);
}

TEST(ConditionTree, ATreeStopsAtItsLimits) {
  Condition tree = is(1);
  for (std::size_t level = 0; level < limits::kConditionDepth; ++level) {
    tree = level % 2 == 0 ? tree & Condition("x", Op::less, 5) : tree | is(2);
  }
  EXPECT_EQ(digits().count({tree}), 2U);
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, {"256 levels"}, [&] { return !tree; }));
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, {"tests"}, [] {
    Condition doubled = is(1);
    for (int round = 0; round < 64; ++round) {
      doubled = Condition(Op::any_of, {doubled, doubled});
    }
  }));
}

TEST(ConditionTree, AWiderColumnIsNotTakenForAPath) {
  const Schema stored = table({field("a", Type::record, false, {field("b", Type::int64)})});
  const Block block = make_block(stored, 3, [](Column& root, std::size_t row) {
    detail::buffers_of(root.child(0).child(0)).values.push(std::uint64_t{row});
  });
  const Filter present{{"a.b", Op::is_not_null}};
  EXPECT_EQ(block.count(present), 3U);
  const Schema wide = table({field("a.b", Type::int64, true)});
  EXPECT_EQ(block.scan({.filter = present, .as = wide, .widen = true}).next(), nullptr);
}

TEST(ConditionTree, TheFieldsOfOptionalRecordsAreUnderValue) {
  const Schema stored = field("", Type::record, true, {field("n", Type::int64)});
  const Block block = make_block(stored, 4, [](Column& root, std::size_t row) {
    detail::buffers_of(root).validity.push(static_cast<std::uint8_t>(row != 3));
    detail::buffers_of(root.child(0)).values.push(std::uint64_t{row});
  });
  EXPECT_EQ(block.max("value.n"), Scalar(2));
  Scan scan =
      block.scan({.columns = {{"value.n"}}, .filter = {!Condition("value.n", Op::is_not_null)}});
  const Column* batch = scan.next();
  ASSERT_TRUE(batch != nullptr && batch->size() == 1);
  EXPECT_TRUE(batch->child("value.n").is_null(0));
  const ScanOptions as_table{
      .filter = {{"n", Op::less, 2}}, .as = table({field("n", Type::int64)}), .widen = true};
  EXPECT_TRUE(fails_with(ErrorCode::not_found, {"'n'", "'value'"}, [&] { block.scan(as_table); }));
}

}  // namespace
}  // namespace colstash::test
