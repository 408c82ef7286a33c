// What happens to a store's users when it closes, or when the process forks.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <thread>

#include "blockstore/store_fixture.h"

namespace colstash::testing {
namespace {

using Close = StoreTest;

TEST_F(Close, PinsAndExportedArraysOutliveTheStore) {
  put_blocks("memory", 1);
  put_blocks("disk", 1, Level::disk_only);
  const Block in_memory = *store.get({"memory", 0});
  const Block on_disk = *store.get({"disk", 0});
  const OwnedArrowArray batch = ArrowScan(in_memory.scan({.batch_rows = 5})).next();
  const Dataset dataset = *store.find("memory");
  {
    const Store destroyed = std::move(store);
  }
  EXPECT_TRUE(are_rows(in_memory.records<Row>(), 0, kBlockRows));
  EXPECT_TRUE(are_rows(on_disk.records<Row>(), 0, kBlockRows));
  BlockWriter copy(schema_of<Row>());
  ASSERT_EQ(append_arrow(copy, *batch), 5U);
  EXPECT_TRUE(are_rows(copy.finish()->records<Row>(), 0, 5));
  EXPECT_TRUE(fails(ErrorCode::closed, "closed", [&] { dataset.count(); }));
}

TEST_F(Close, ASecondCloseWaitsForTheFirst) {
  std::atomic<bool> listening = false;
  std::atomic<bool> may_return = false;
  std::atomic<int> closes = 0;
  store.put({"rows", 0}, partition_rows(0), Level::disk_only);
  store.add_listener([&](const BlockEvent& /*event*/) {
    listening = true;
    EXPECT_TRUE(eventually([&] { return may_return.load(); }));
  });
  on_threads(4, [&](std::size_t thread) {
    if (thread == 0) {
      store.put({"other", 0}, Rows(0, 1));
      return;
    }
    ASSERT_TRUE(eventually([&] { return listening.load(); }));
    if (thread == 1) {
      ASSERT_TRUE(eventually([&] { return closes == 2 && store.closed(); }));
      std::this_thread::sleep_for(std::chrono::milliseconds(50));  // for a close to return early
      may_return = true;
      return;
    }
    ++closes;
    store.close();
    EXPECT_TRUE(may_return);
    EXPECT_TRUE(spill_files().empty());
  });
}

TEST_F(Close, RemovingAListenerWaitsForItEvenWhileTheStoreIsClosing) {
  std::atomic<bool> listening = false;
  std::atomic<bool> removing = false;
  const std::uint64_t number = store.add_listener([&](const BlockEvent& /*event*/) {
    listening = true;
    EXPECT_TRUE(eventually([&] { return removing.load(); }));
    std::this_thread::sleep_for(std::chrono::milliseconds(50));  // for the removal to return early
    listening = false;
  });
  on_threads(3, [&](std::size_t thread) {
    if (thread == 0) {
      store.put({"rows", 0}, Rows(0, 1));
    } else if (thread == 1) {
      ASSERT_TRUE(eventually([&] { return listening.load(); }));
      store.close();
    } else {
      ASSERT_TRUE(eventually([&] { return store.closed(); }));
      removing = true;
      store.remove_listener(number);
      EXPECT_FALSE(listening);
    }
  });
  store.remove_listener(0);  // which names no listener, so there is none to wait for
}

TEST_F(Close, AWriterThatOutlastsItsStoreIsRefused) {
  Writer writer = store.writer({"rows", 0}, schema_of<Row>());
  ASSERT_TRUE(writer.append(make_row(0)));
  store.close();
  EXPECT_TRUE(fails(ErrorCode::closed, "closed", [&] { writer.commit(); }));
  EXPECT_TRUE(fails(ErrorCode::closed, "closed", [&] { store.get({"rows", 0}); }));
}

TEST_F(Close, AForkedChildGetsErrorsAndLeavesItsParentsFiles) {
  Store real({.memory_limit = kLimit, .threads = 1});
  real.put({"rows", 0}, partition_rows(0), Level::disk_only);
  const Dataset dataset = *real.find("rows");
  std::optional<Block> pinned = real.get({"rows", 0});
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    const bool refused = fails(ErrorCode::closed, "fork", [&] { real.get({"rows", 0}); }) &&
                         fails(ErrorCode::closed, "fork", [&] { dataset.count(); }) &&
                         fails(ErrorCode::closed, "fork", [&] { dataset.unpersist(); }) &&
                         fails(ErrorCode::closed, "fork", [&] { real.put({"a", 0}, Rows(0, 1)); });
    pinned.reset();
    real.close();
    _exit(refused ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(are_rows(dataset.records<Row>(), 0, kBlockRows));
}

}  // namespace
}  // namespace colstash::testing
