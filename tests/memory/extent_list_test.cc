#include "memory/extent_list.h"

#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <vector>

#include "colstash/detail/buffer.h"
#include "memory/audited_memory.h"
#include "memory/pages.h"
#include "memory/resident_memory.h"

namespace colstash::testing {
namespace {

using detail::Budget;
using detail::ExtentList;

// The list's own state, its table of extents, and the margin that readers may touch.
constexpr std::uint64_t kBookkeeping = 1024;

// A size that is as many of this system's pages as `bytes` is of pages of 4 KiB.
std::uint64_t in_pages(std::uint64_t bytes) {
  return bytes * (detail::page_size() / 4096);
}

// Appends successive pieces of one run of distinct words, and can check that they all read back.
class Filler {
 public:
  explicit Filler(Memory memory) : list(std::move(memory)) {}

  void append(std::size_t bytes) {
    list.append(source(list.size(), bytes));
    sizes_.push_back(bytes);
  }
  void fill(std::uint64_t total, std::size_t piece) {
    while (list.size() < total) {
      append(piece);
    }
  }
  bool intact(std::uint64_t from = 0) const {
    std::uint64_t offset = 0;
    for (const std::size_t bytes : sizes_) {
      if (offset >= from && !holds(offset, bytes)) {
        return false;
      }
      offset += bytes;
    }
    return offset == list.size();
  }
  bool compact() const {
    const std::uint64_t allowed = std::max<std::uint64_t>(list.size() / 100, detail::page_size());
    return list.charged() < list.size() + allowed + kBookkeeping;
  }

  ExtentList list;

 private:
  static std::span<const std::byte> source(std::uint64_t offset, std::size_t bytes) {
    static const std::vector<std::uint64_t> words = [] {
      std::vector<std::uint64_t> made(std::size_t{1} << 20);
      std::uint64_t next = 0;
      for (std::uint64_t& word : made) {
        word = ++next;
      }
      return made;
    }();
    return std::as_bytes(std::span(words).subspan(offset % 100'003, bytes / 8));
  }
  bool holds(std::uint64_t offset, std::size_t bytes) const {
    const std::byte* stored = list.at(offset);
    [[maybe_unused]] const volatile std::byte margin = stored[bytes + detail::Buffer::kPadding - 1];
    return reinterpret_cast<std::uintptr_t>(stored) % 8 == 0 &&
           std::memcmp(stored, source(offset, bytes).data(), bytes) == 0;
  }

  std::vector<std::size_t> sizes_;
};

TEST(ExtentList, KeepsPiecesOfAnySizeWithLittlePadding) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(detail::message("seed ", seed));
    std::mt19937_64 random(seed);
    const AuditedMemory audited(std::uint64_t{32 * kMiB} << random() % 6);
    Filler filler(seed % 3 == 0 ? audited.memory() : Memory{audited.budget});
    const std::size_t largest = std::size_t{16} << random() % 16;
    for (std::size_t pieces = 1 + (random() % 40); pieces > 0; --pieces) {
      if (filler.list.size() < 8 * kMiB) {
        filler.append(8 * (1 + (random() % largest)));
      }
    }
    ASSERT_TRUE(filler.intact());
    filler.list.finish();
    ASSERT_TRUE(filler.intact());
    ASSERT_TRUE(filler.compact()) << filler.list.charged() << " for " << filler.list.size();
    ASSERT_EQ(filler.list.charged(), audited.budget->used());
  }
}

TEST(ExtentList, ALittleOverAPageIsNotChargedForTwo) {
  Filler filler({std::make_shared<Budget>(kMiB)});
  filler.append(4000);
  filler.append(200);
  filler.list.finish();
  EXPECT_TRUE(filler.intact());
  EXPECT_LT(filler.list.charged(), 5120 + kBookkeeping);
}

TEST(ExtentList, ChargesInStepsThatAreSmallBesideTheLimit) {
  for (const std::uint64_t limit : {in_pages(kMiB), in_pages(8 * kMiB), std::uint64_t{64 * kMiB}}) {
    Filler filler({std::make_shared<Budget>(limit)});
    while (filler.list.size() < limit / 2) {
      filler.append(10'000);
      ASSERT_LT(filler.list.charged() - filler.list.size(), limit / 10);
    }
  }
}

// Small steps leave a page's remainder each, and merging them takes room for a copy.
TEST(ExtentList, MergesTheStepsOfASmallBudgetWhenThereIsRoom) {
  for (const std::uint64_t limit : {kMiB / 4, kMiB, 3 * kMiB, 8 * kMiB}) {
    Filler filler({std::make_shared<Budget>(in_pages(limit))});
    filler.fill(in_pages(limit) / 3, in_pages(10'000));
    filler.list.finish();
    EXPECT_TRUE(filler.intact());
    EXPECT_TRUE(filler.compact()) << limit;
  }
}

TEST(ExtentList, FillsTheBudgetBeforeRefusingAndLosesNothing) {
  const auto budget = std::make_shared<Budget>(in_pages(4 * kMiB));
  Filler filler({budget});
  EXPECT_EQ(error_of([&] { filler.fill(in_pages(5 * kMiB), in_pages(20'000)); }),
            ErrorCode::over_budget);
  EXPECT_GT(filler.list.size(), budget->limit() * 95 / 100);
  filler.list.finish();
  EXPECT_TRUE(filler.intact());
  EXPECT_EQ(filler.list.charged(), budget->used());
}

TEST(ExtentList, IsUnchangedWhenTheAllocatorFails) {
  const AuditedMemory audited;
  Filler filler(audited.memory());
  for (int piece = 0; piece < 6; ++piece) {
    const std::uint64_t before = audited.budget->used();
    audited.allocator->failing = true;
    EXPECT_EQ(error_of([&] { filler.append(4 * kMiB); }), ErrorCode::out_of_memory);
    EXPECT_EQ(audited.budget->used(), before);
    audited.allocator->failing = false;
    filler.append(5000);
  }
  audited.allocator->failing = true;
  filler.list.finish();
  EXPECT_TRUE(filler.intact());
  EXPECT_EQ(filler.list.charged(), audited.budget->used());
}

TEST(ExtentList, FreesWhatHasBeenReadAndKeepsTheRest) {
  const AuditedMemory audited(16 * kMiB);
  Filler filler(audited.memory());
  filler.fill(8'000'000, 100'000);
  filler.list.release_before(6'000'000);
  EXPECT_LT(audited.budget->used(), 3'500'000U);
  EXPECT_TRUE(filler.intact(6'000'000));
  filler.list.release_before(8'000'000);
  EXPECT_EQ(audited.allocator->allocated, 0U);
  filler.append(800);
  filler.list.finish();
  EXPECT_TRUE(filler.intact(8'000'000));
}

TEST(ExtentList, ChargesATinyBlockLittleMoreThanItsBytes) {
  Filler filler({});
  filler.append(120);
  filler.append(200);
  filler.list.finish();
  EXPECT_TRUE(filler.intact());
  EXPECT_LE(filler.list.charged(), 320U + 256U);
}

}  // namespace
}  // namespace colstash::testing
