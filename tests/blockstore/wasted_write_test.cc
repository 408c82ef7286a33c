// Writes that the store is going to turn down, and what they may cost others meanwhile.
#include <string>

#include "blockstore/store_fixture.h"

namespace colstash::testing {
namespace {

using WastedWrite = StoreTest;

void append_rows(Writer& writer, std::int64_t count) {
  for (const Row& row : Rows(0, count)) {
    if (!writer.append(row)) {
      return;
    }
  }
}

TEST_F(WastedWrite, ASecondCopyDoesNotEvictTheFirstAndTakeItsPlace) {
  put_blocks("kept", 10, Level::memory_only);
  store.get_or_compute({"rows", 0}, [] { return Rows(7, 3 * kBlockRows); }, Level::memory_only);
  for (const Level level : {Level::memory_only, Level::memory_and_disk, Level::disk_only}) {
    Writer writer = store.writer({"rows", 0}, schema_of<Row>(), level);
    append_rows(writer, 3 * kBlockRows);
    EXPECT_EQ(writer.commit(), PutStatus::already_stored);
  }
  EXPECT_EQ(store.stats().evictions, 0U);
  EXPECT_TRUE(are_rows(store.get({"rows", 0}).value().records<Row>(), 7, 3 * kBlockRows));
}

TEST_F(WastedWrite, AHugeRecordOfASecondCopyDropsNothing) {
  put_blocks("rows", 1, Level::memory_only);
  put_blocks("kept", 12, Level::memory_only);
  for (const Level level : {Level::memory_only, Level::memory_and_disk, Level::disk_only}) {
    Writer writer = store.writer({"rows", 0}, schema_of<Row>(), level);
    writer.append(Row{.noise = std::string(kLimit / 4, 'x')});
    EXPECT_EQ(writer.commit(), PutStatus::already_stored);
    EXPECT_EQ(blocks_in_memory("kept"), 12U);
  }
}

TEST_F(WastedWrite, ASecondCopyThatFitsNowhereIsAnErrorOnlyIfTheFirstGoes) {
  StoreOptions changed = options();
  changed.disk_limit = kLimit / 2;
  reopen(changed);
  for (const Level level : {Level::memory_and_disk, Level::disk_only}) {
    put_blocks("rows", 1);
    Writer second = store.writer({"rows", 0}, schema_of<Row>(), level);
    Writer third = store.writer({"rows", 0}, schema_of<Row>(), level);
    append_rows(second, kTooMany);
    append_rows(third, kTooMany);
    EXPECT_EQ(second.commit(), PutStatus::already_stored);
    store.remove({"rows", 0});
    EXPECT_TRUE(fails(ErrorCode::disk_full, "rows/0", [&] { third.commit(); }));
    EXPECT_FALSE(store.contains({"rows", 0}));
  }
}

TEST_F(WastedWrite, ASecondCopyIsStoredWholeIfTheFirstGoesBeforeItsCommit) {
  put_blocks("rows", 14);
  Writer writer = store.writer({"rows", 0}, schema_of<Row>());
  append_rows(writer, 3 * kBlockRows);
  store.remove({"rows", 0});
  EXPECT_EQ(writer.commit(), PutStatus::stored);
  EXPECT_TRUE(are_rows(store.get({"rows", 0}).value().records<Row>(), 0, 3 * kBlockRows));
}

TEST_F(WastedWrite, APersistWhoseNameWasTakenMeanwhileDropsNothingAndSaysSo) {
  DatasetWriter loser =
      store.dataset_writer("rows", schema_of<Row>(), {.level = Level::memory_only});
  store.persist("rows", Rows(0, 3 * kBlockRows), {.level = Level::memory_only});
  put_blocks("kept", 10, Level::memory_only);
  EXPECT_TRUE(fails(ErrorCode::already_exists, "'rows'", [&] {
    for (const Row& row : Rows(0, 3 * kBlockRows)) {
      loser.append(row);
    }
    loser.commit();
  }));
  EXPECT_EQ(blocks_in_memory("kept"), 10U);

  store.persist("rows", Rows(5, 3 * kBlockRows), {.level = Level::memory_only, .replace = true});
  EXPECT_TRUE(are_rows(store.find("rows")->records<Row>(), 5, 3 * kBlockRows));
}

TEST_F(WastedWrite, APutWhoseNameWentToAWholeDatasetMeanwhileDropsNothing) {
  Writer loser = store.writer({"rows", 99}, schema_of<Row>(), Level::memory_only);
  store.persist("rows", Rows(0, 3 * kBlockRows), {.level = Level::memory_only});
  put_blocks("kept", 10, Level::memory_only);
  append_rows(loser, 3 * kBlockRows);
  EXPECT_EQ(blocks_in_memory("kept"), 10U);
  const auto taken = static_cast<std::int64_t>(loser.rows());
  EXPECT_TRUE(fails(ErrorCode::already_exists, "rows/99", [&] { loser.commit(); }));
  EXPECT_TRUE(are_rows(RecordRange<Row>(std::move(loser).take_back()), 0, taken));
}

}  // namespace
}  // namespace colstash::testing
