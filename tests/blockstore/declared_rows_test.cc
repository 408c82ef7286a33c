// Computed datasets whose partitions have a known number of rows.
#include "blockstore/read/first_rows.h"
#include "blockstore/store_fixture.h"

namespace colstash::testing {
namespace {

constexpr auto kRows = static_cast<std::uint64_t>(kBlockRows);

class DeclaredRows : public StoreTest {
 protected:
  DatasetOf<Row> declare(std::size_t partitions, std::vector<std::uint64_t> rows) {
    const auto compute = [this](std::size_t partition) {
      ++computed;
      return partition_rows(partition);
    };
    return store.dataset<Row>("rows", partitions, compute, {.rows = std::move(rows)});
  }
};

TEST_F(DeclaredRows, AreCountedWithoutComputing) {
  const Dataset rows = declare(3, {kRows, kRows, kRows});
  EXPECT_EQ(rows.count(), 3 * kRows);
  EXPECT_EQ(detail::count_first(rows, {}, kRows + 1, {}), kRows + 1);
  EXPECT_EQ(rows.blocks().at(2).rows, kRows);
  EXPECT_EQ(computed, 0);
  EXPECT_EQ(rows.count({{"number", Op::is_not_null}}), 3 * kRows);
  EXPECT_EQ(computed, 3);
}

TEST_F(DeclaredRows, LetTakeComputeOnlyThePartitionsOfItsRows) {
  const std::vector<std::uint64_t> wanted{2 * kRows + 1};
  Scan scan = declare(3, {kRows, kRows, kRows}).take(wanted);
  EXPECT_EQ(scan.next()->size(), 1U);
  EXPECT_EQ(computed, 1);
}

TEST_F(DeclaredRows, ThatAreWrongFailEveryReadOfThePartition) {
  const Dataset rows = declare(2, {kRows, 7});
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_TRUE(fails(ErrorCode::invalid_argument, "but 7 are declared", [&] { rows.block(1); }));
  }
  EXPECT_EQ(rows.block(0).count(), kRows);
}

TEST_F(DeclaredRows, MustBeGivenForEveryPartition) {
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "has 2 partitions, but the rows of 1",
                    [&] { declare(2, {kRows}); }));
}

}  // namespace
}  // namespace colstash::testing
