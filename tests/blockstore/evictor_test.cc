// Eviction amid other threads' work. The rarest moments are set up through the index.
#include <chrono>
#include <future>
#include <limits>
#include <utility>

#include "blockstore/core/store_core.h"
#include "blockstore/store_fixture.h"
#include "blockstore/write/spilling_sink.h"

namespace colstash::testing {
namespace {

using Evictor = StoreTest;

TEST_F(Evictor, AMemoryOnlyDatasetThatNearlyFillsTheBudgetOutlastsReadersAndWritersThatCanSpill) {
  const std::int64_t count = rows_in(kLimit * 4 / 5);
  const DatasetOf<Row> kept = store.persist("kept", Rows(0, count), {.level = Level::memory_only});
  on_threads(12, [&](std::size_t thread) {
    for (int round = 0; round < 2; ++round) {
      if (thread % 3 == 0) {
        EXPECT_TRUE(are_rows(kept.records(), 0, count));
      } else {
        const DatasetOf<Row> own =
            store.persist(std::to_string(thread), Rows(0, 4 * kBlockRows), {.replace = true});
        EXPECT_TRUE(are_rows(own.records(), 0, 4 * kBlockRows));
      }
    }
  });
  EXPECT_EQ(store.stats().drops, 0U);
}

TEST_F(Evictor, ManyMemoryOnlyPutsAtOnceEachStoreOrHandBackEveryRecord) {
  on_threads(16, [&](std::size_t thread) {
    const auto first = static_cast<std::int64_t>(thread);
    const std::int64_t count = (1 + first % 4) * kBlockRows;
    auto put = store.put({"rows", thread}, Rows(first, count), Level::memory_only);
    if (put.stored()) {
      EXPECT_TRUE(are_rows(store.get({"rows", thread}).value().records<Row>(), first, count));
    } else {
      EXPECT_TRUE(are_rows(put.records(), first, count));
    }
  });
}

TEST_F(Evictor, AfterAFailedSpillAStaleOnlyCopyIsNotDroppedWhileOtherRoomIsOnItsWay) {
  put_blocks("rows", 1);
  detail::Claim claim(detail::Purpose::spare_room,
                      {.bid = {.previous_use = std::numeric_limits<std::uint64_t>::max()}});
  claim.disk_failed = true;
  const detail::Eviction eviction =
      detail::core_of(store)->evictor().victims().evict(1, claim, kKiB);
  EXPECT_EQ(eviction.kind, detail::Eviction::Kind::spill_write);
  EXPECT_EQ(location({"rows", 0}), Location::memory);
}

TEST_F(Evictor, AListenerThatNeedsMemoryNeverWaitsForItsOwnThreadsSpill) {
  StoreOptions changed = options();
  changed.protected_share = 0;
  reopen(changed);
  put_blocks("rows", 1);
  int granted = 0;
  const std::uint64_t listener = store.add_listener([&](const BlockEvent& event) {
    if (event.block.id.dataset == "queued") {
      granted += store.execution_memory().grow(kLimit - (8 * kKiB)) ? 1 : 0;
    }
  });
  // As a put on another thread leaves it, until that lets go of its pin.
  detail::core_of(store)->events().post(
      {.kind = BlockEvent::Kind::stored, .block = {.id = {"queued", 0}}});
  store.evict(1);
  store.remove_listener(listener);
  EXPECT_EQ(granted, 1);
}

TEST_F(Evictor, ALoweredLimitSendsAnOpenWriterToDiskBeforeItDropsAnOnlyCopy) {
  put_blocks("kept", 6, Level::memory_only);
  Writer writer = store.writer({"rows", 0}, schema_of<Row>());
  for (const Row& row : Rows(0, 7 * kBlockRows)) {
    ASSERT_TRUE(writer.append(row));
  }
  store.set_memory_limit(kLimit / 2);
  EXPECT_LE(store.stats().memory_used, kLimit / 2);
  EXPECT_EQ(writer.commit(), PutStatus::stored);
  EXPECT_EQ(blocks_in_memory("kept"), 6U);
  EXPECT_TRUE(are_rows(store.get({"rows", 0}).value().records<Row>(), 0, 7 * kBlockRows));
}

class HookedHost final : public MemoryManager {
 public:
  bool reserve(std::uint64_t /*bytes*/) override {
    if (const auto hook = std::exchange(on_next_reserve, nullptr)) {
      hook();
    }
    return true;
  }
  void release(std::uint64_t /*bytes*/) noexcept override {}
  std::uint64_t limit() const noexcept override { return kLimit; }

  std::function<void()> on_next_reserve;
};

// As when the host lowers the limit under the lock that its reserve() takes.
TEST_F(Evictor, ALoweredLimitNeverWaitsForAWriterThatIsWaitingForTheHost) {
  const auto host = std::make_shared<HookedHost>();
  StoreOptions changed = options();
  changed.memory_manager = host;
  reopen(changed);
  const auto pending = std::make_shared<detail::SpillingSink>(
      detail::core_of(store), detail::WritePlan{.address = {{"rows", 0}}});
  // A segment starts with its size.
  const std::vector<std::uint64_t> segment(8 * kKiB, 64 * kKiB);
  pending->append(std::as_bytes(std::span(segment)));

  std::future<void> lowered;
  bool returned = false;
  host->on_next_reserve = [&] {
    lowered = std::async(std::launch::async, [&] { store.set_memory_limit(kKiB); });
    returned = lowered.wait_for(std::chrono::seconds(20)) == std::future_status::ready;
  };
  pending->append(std::as_bytes(std::span(segment)));
  lowered.get();
  EXPECT_TRUE(returned);
}

}  // namespace
}  // namespace colstash::testing
