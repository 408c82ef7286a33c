// Storing blocks that arrive as bytes.
#include <algorithm>
#include <array>
#include <vector>

#include "blockstore/store_fixture.h"

namespace colstash::testing {
namespace {

using Adopt = StoreTest;

std::vector<std::byte> bytes_of(const Block& block) {
  std::vector<std::byte> wire;
  block.write([&](std::span<const std::byte> bytes) {
    wire.insert(wire.end(), bytes.begin(), bytes.end());
  });
  return wire;
}

ByteSource source_over(std::span<const std::byte> left) {
  return [left](std::span<std::byte> room) mutable {
    const std::size_t count = std::min(room.size(), left.size());
    std::copy_n(left.begin(), count, room.begin());
    left = left.subspan(count);
    return count;
  };
}

TEST_F(Adopt, TakesABlockAtAnyLevelUnlessDamagedOrTooLarge) {
  store.put({"source", 0}, Rows(0, kTooMany));
  std::vector<std::byte> wire = bytes_of(*store.get({"source", 0}));
  const auto adopt = [&](std::size_t partition, Level level) {
    return store.adopt({"copy", partition}, source_over(wire), level);
  };
  EXPECT_EQ(adopt(0, Level::memory_only), PutStatus::did_not_fit);
  EXPECT_EQ(adopt(0, Level::memory_and_disk), PutStatus::stored);
  EXPECT_EQ(adopt(0, Level::disk_only), PutStatus::already_stored);
  EXPECT_TRUE(are_rows(store.get({"copy", 0})->records<Row>(), 0, kTooMany));
  wire[wire.size() / 2] ^= std::byte{1};
  EXPECT_TRUE(fails(ErrorCode::corrupt, "checksum", [&] { adopt(1, Level::disk_only); }));
  EXPECT_FALSE(store.contains({"copy", 1}));
}

TEST_F(Adopt, APartitionWithNoRowsAndNoTypeConflictsWithNoOther) {
  const Dataset rows = store.dataset("rows", 2, [](std::size_t partition, PartitionOutput& output) {
    partition == 0 ? output.write_nothing() : output.write(partition_rows(0));
  });
  for (const int partition : {0, 1}) {
    store.adopt({"copy", partition}, source_over(bytes_of(rows.block(partition))));
  }
  const Dataset copy = *store.find("copy");
  EXPECT_TRUE(are_rows(copy.records<Row>(), 0, kBlockRows));

  // After a real conflict, the blocks themselves are asked for their types.
  store.put({"copy", 2}, std::vector<int>{1});
  store.remove({"copy", 2});
  store.put({"copy", 2}, partition_rows(1));
  EXPECT_TRUE(are_rows(copy.records<Row>(), 0, 2 * kBlockRows));
}

TEST_F(Adopt, ASecondCopyIsReadToItsEndAndCostsNoRoom) {
  store.put({"rows", 0}, Rows(0, 3 * kBlockRows), Level::memory_only);
  put_blocks("kept", 10, Level::memory_only);
  std::vector<std::byte> wire = bytes_of(*store.get({"rows", 0}));
  wire.push_back(std::byte{42});
  for (const Level level : {Level::memory_only, Level::memory_and_disk, Level::disk_only}) {
    const ByteSource source = source_over(wire);
    EXPECT_EQ(store.adopt({"rows", 0}, source, level), PutStatus::already_stored);
    std::array<std::byte, 2> rest{};
    EXPECT_EQ(source(rest), 1U);
    EXPECT_EQ(rest[0], std::byte{42});
  }
  EXPECT_EQ(blocks_in_memory("kept"), 10U);
  EXPECT_EQ(store.stats().disk_peak, 0U);

  wire[wire.size() / 2] ^= std::byte{1};
  EXPECT_TRUE(fails(ErrorCode::corrupt, "the incoming block",
                    [&] { store.adopt({"rows", 0}, source_over(wire)); }));
}

TEST_F(Adopt, OneThatIsOvertakenIsReadToItsEndThoughItWouldNotHaveFitted) {
  store.put({"source", 0}, Rows(0, kTooMany));
  std::vector<std::byte> wire = bytes_of(*store.get({"source", 0}));
  wire.push_back(std::byte{42});
  StoreOptions changed = options();
  changed.disk_limit = kLimit;
  reopen(changed);
  for (const Level level : {Level::memory_only, Level::memory_and_disk, Level::disk_only}) {
    const ByteSource source = source_over(wire);
    std::size_t received = 0;
    const ByteSource slow = [&](std::span<std::byte> room) {
      if (received > kLimit / 8) {
        store.put({"rows", 0}, Rows(7, 1));
      }
      const std::size_t size = source(room);
      received += size;
      return size;
    };
    EXPECT_EQ(store.adopt({"rows", 0}, slow, level), PutStatus::already_stored);
    EXPECT_EQ(received, wire.size() - 1);
    EXPECT_TRUE(are_rows(store.get({"rows", 0}).value().records<Row>(), 7, 1));
    store.remove({"rows", 0});
  }
}

}  // namespace
}  // namespace colstash::testing
