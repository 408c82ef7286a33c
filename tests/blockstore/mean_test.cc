// The mean of a dataset's column.
#include <chrono>
#include <limits>

#include "blockstore/store_fixture.h"

namespace colstash::testing {
namespace {

using Mean = StoreTest;

TEST_F(Mean, IsOfEveryPartitionAndOnlyOfTheRowsThatPass) {
  const Dataset rows = lazy("rows", 3);
  EXPECT_EQ(rows.mean("number"), static_cast<double>(3 * kBlockRows - 1) / 2);
  EXPECT_EQ(rows.mean("number", {{"number", Op::less, 4}}), 1.5);
  EXPECT_EQ(rows.mean("number", {{"number", Op::less, 0}}), std::nullopt);
}

TEST_F(Mean, LeavesOutNulls) {
  const std::vector<std::optional<double>> values{1.0, std::nullopt, 2.0};
  EXPECT_EQ(store.persist("values", values).mean("value"), 1.5);
}

TEST_F(Mean, OfLargeIntegersIsRoundedOnce) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  const std::vector<std::int64_t> cancelling{kMost, kMost, -kMost, -kMost, -2};
  EXPECT_EQ(store.persist("cancelling", cancelling).mean("value"), -0.4);
  // Just above halfway between two doubles, where their sum as a double is below three times that.
  constexpr std::int64_t kHalfway = (std::int64_t{1} << 62) + 512;
  const std::vector<std::int64_t> close{kHalfway, kHalfway, kHalfway + 1};
  EXPECT_EQ(store.persist("close", close).mean("value"), 0x1p62 + 1024);
}

TEST_F(Mean, IsRefusedForWhatIsNoNumber) {
  const Dataset waits = store.persist("waits", std::vector{std::chrono::seconds(1)});
  EXPECT_TRUE(fails(ErrorCode::type_mismatch, "has no mean", [&] { waits.mean("value"); }));
  EXPECT_TRUE(
      fails(ErrorCode::type_mismatch, "has no mean", [&] { lazy("rows", 1).mean("noise"); }));
}

}  // namespace
}  // namespace colstash::testing
