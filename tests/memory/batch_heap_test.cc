#include "memory/batch_heap.h"

#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <thread>
#include <vector>

#include "colstash/detail/buffer.h"
#include "colstash/error.h"
#include "colstash/memory.h"
#include "memory/resident_memory.h"

namespace colstash::testing {
namespace {

using detail::BatchHeap;
using detail::Buffer;
using detail::Region;

Buffer filled(std::size_t bytes, int value) {
  Buffer buffer;
  std::memset(buffer.extend(bytes), value, bytes);
  return buffer;
}

bool holds_only(const Buffer& buffer, int value) {
  return buffer.empty() || (*buffer.data() == static_cast<std::byte>(value) &&
                            std::memcmp(buffer.data(), buffer.data() + 1, buffer.size() - 1) == 0);
}

std::vector<Buffer> table_of(std::int64_t bytes) {
  constexpr std::int64_t kColumn = 500'000;
  std::vector<Buffer> buffers;
  while (std::ssize(buffers) < bytes / kColumn) {
    buffers.push_back(filled(kColumn, 1));
  }
  return buffers;
}

TEST(Region, TakesTheLowestRunThatFitsAndJoinsFreedNeighbours) {
  constexpr std::size_t kUnit = Region::kUnit;
  Region region;
  EXPECT_EQ(region.take(60 * kUnit), 0U);
  EXPECT_EQ(region.take(10 * kUnit), 60 * kUnit);
  EXPECT_EQ(region.take(Region::kSize - (70 * kUnit)), 70 * kUnit);
  EXPECT_EQ(region.take(kUnit), std::nullopt);
  region.give_back({60 * kUnit, 10 * kUnit});
  EXPECT_EQ(region.take(11 * kUnit), std::nullopt);
  region.give_back({0, 60 * kUnit});
  EXPECT_EQ(region.idle(), 70 * kUnit);
  EXPECT_EQ(region.take(70 * kUnit), 0U);
}

TEST(BatchHeap, KeepsThreadsBuffersIntactWhileItGivesMemoryBack) {
  const auto churn = [](unsigned seed) {
    SCOPED_TRACE(detail::message("seed ", seed));
    std::mt19937 random(seed);
    std::vector<Buffer> held(100);
    for (int round = 1; round <= 600; ++round) {
      const auto slot = static_cast<int>(random() % held.size());
      ASSERT_TRUE(holds_only(held[slot], slot));
      held[slot] = filled(1 + (random() % (8192 << random() % 10)), slot);
      for (std::size_t other = 0; round % 200 == 0 && other < held.size(); ++other) {
        ASSERT_TRUE(holds_only(held[other], static_cast<int>(other)));
        if (other % 16 != 0) {
          held[other].reset();
        }
      }
      BatchHeap::instance().set_allowance(random() % 2 * BatchHeap::kLeastAllowance);
    }
  };
  const std::jthread other(churn, 1);
  churn(2);
}

class BatchMemory : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!kResidentIsMeasurable) {
      GTEST_SKIP() << "resident memory cannot be measured under a sanitizer";
    }
    default_allocator()->trim();
    start_ = resident_bytes();
  }
  std::int64_t growth() const { return resident_bytes() - start_; }

 private:
  std::int64_t start_ = 0;
};

TEST_F(BatchMemory, IsReusedWithinTheAllowanceUntilATrim) {
  BatchHeap::instance().set_allowance(64 * kMiB);
  table_of(40 * kMiB);
  EXPECT_GT(growth(), 38 * kMiB);
  const std::int64_t before = page_faults();
  for (int pass = 0; pass < 5; ++pass) {
    table_of(40 * kMiB);
  }
  EXPECT_LT(page_faults() - before, 20);
  default_allocator()->trim();
  EXPECT_LT(growth(), 2 * kMiB);
}

TEST_F(BatchMemory, BeyondTheAllowanceGoesBackAsItIsFreed) {
  BatchHeap::instance().set_allowance(20 * kMiB);
  table_of(100 * kMiB);
  EXPECT_LT(growth(), 22 * kMiB);
}

TEST_F(BatchMemory, AroundTheFewBuffersThatAreKeptGoesBackToo) {
  std::vector<Buffer> buffers = table_of(160 * kMiB);
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (i % 20 != 0) {
      buffers[i].reset();
    }
  }
  EXPECT_LT(growth(), (10 * kMiB) + std::int64_t{BatchHeap::kMostInGaps});
  for (const Buffer& buffer : buffers) {
    ASSERT_TRUE(holds_only(buffer, 1));
  }
  buffers.clear();
  EXPECT_LT(growth(), 2 * kMiB);
}

}  // namespace
}  // namespace colstash::testing
