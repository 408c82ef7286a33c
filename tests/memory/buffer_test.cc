#include "colstash/detail/buffer.h"

#include <gtest/gtest.h>

#include "colstash/detail/reservation.h"
#include "memory/audited_memory.h"
#include "memory/sanitizer.h"

namespace colstash::testing {
namespace {

using detail::Buffer;
using detail::Reservation;

TEST(Buffer, KeepsItsValuesAndItsAlignmentAsItGrows) {
  Buffer buffer;
  for (std::uint32_t value = 0; value < 100'000; ++value) {
    buffer.push(value);
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % Allocator::kAlignment, 0U);
  }
  std::uint32_t expected = 0;
  for (const std::uint32_t value : buffer.view<std::uint32_t>()) {
    ASSERT_EQ(value, expected++);
  }
  EXPECT_EQ(expected, 100'000U);
}

TEST(Buffer, HasWritablePaddingEvenWhenEmpty) {
  const AuditedMemory audited;
  Reservation reservation(audited.memory());
  Buffer buffer(&reservation);
  ASSERT_NE(buffer.extend(0), nullptr);
  EXPECT_EQ(audited.allocator->allocated, buffer.capacity() + Buffer::kPadding);
}

TEST(Buffer, IsUnchangedByGrowthThatFails) {
  const AuditedMemory audited(10'000);
  Reservation reservation(audited.memory());
  Buffer buffer(&reservation);
  buffer.push(42);
  EXPECT_EQ(error_of([&] { buffer.resize(20'000); }), ErrorCode::over_budget);
  EXPECT_EQ(error_of([&] { buffer.resize(~std::size_t{0}); }), ErrorCode::out_of_memory);
  audited.allocator->failing = true;
  EXPECT_EQ(error_of([&] { buffer.resize(1000); }), ErrorCode::out_of_memory);
  ASSERT_EQ(buffer.size(), sizeof(int));
  EXPECT_EQ(*buffer.data<int>(), 42);
}

TEST(Buffer, TakesItsChargeAlongWhenMoved) {
  const AuditedMemory audited;
  Reservation first(audited.memory());
  Reservation second(audited.memory());
  Buffer from(&first);
  Buffer to(&second);
  from.resize(1000);
  to.resize(5000);
  to = std::move(from);
  EXPECT_EQ(second.in_use(), 0U);
  EXPECT_EQ(first.in_use(), to.capacity() + Buffer::kPadding);
  to.reset();
  EXPECT_EQ(first.in_use(), 0U);
}

TEST(BufferDeathTest, ShowsOverrunsAndStalePointersToAddressSanitizer) {
  if (!detail::kAddressSanitizer) {
    GTEST_SKIP() << "needs AddressSanitizer";
  }
  Buffer buffer;
  volatile char* bytes = buffer.extend<char>(5000);
  EXPECT_DEATH(bytes[buffer.capacity() + Buffer::kPadding] = 0, "heap-buffer-overflow");
  buffer.reset();
  EXPECT_DEATH(bytes[0] = 0, "heap-use-after-free");
}

TEST(Reservation, KeepsFreedBytesAsSlackUntilTrimmed) {
  const AuditedMemory audited;
  Reservation reservation(audited.memory());
  Buffer(&reservation).resize(100'000);
  EXPECT_GE(audited.budget->used(), 100'000U);
  reservation.trim();
  EXPECT_EQ(audited.budget->used(), 0U);
}

TEST(Reservation, CanTakeTheLastByteOfTheBudget) {
  const AuditedMemory audited(100);
  Reservation reservation(audited.memory());
  reservation.deallocate(reservation.allocate(100), 100);
  EXPECT_EQ(audited.budget->used(), 100U);
}

TEST(Reservation, SpendsWhatItHoldsAfterOthersTakeTheRest) {
  const AuditedMemory audited(100'000);
  Reservation holder(audited.memory());
  Reservation other(audited.memory());
  ASSERT_TRUE(holder.hold(60'000));
  EXPECT_FALSE(other.hold(40'001));
  ASSERT_TRUE(other.hold(40'000));
  EXPECT_NO_THROW(Buffer(&holder).resize(59'000));
}

TEST(Reservation, ReportsOverdraftUntilItIsFreed) {
  const AuditedMemory audited(1000);
  audited.allocator->may_overdraw = true;
  Reservation reservation(audited.memory(), Reservation::OnRefusal::overdraw);
  void* memory = reservation.allocate(5000);
  EXPECT_EQ(audited.budget->used() + audited.budget->overdraft(), 5000U);
  EXPECT_LE(audited.budget->peak(), 1000U);
  reservation.deallocate(memory, 5000);
  EXPECT_EQ(audited.budget->overdraft(), 0U);
}

}  // namespace
}  // namespace colstash::testing
