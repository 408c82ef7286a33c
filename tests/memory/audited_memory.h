// A budget and an allocator that check each other.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include "colstash/error.h"
#include "colstash/memory.h"
#include "memory/budget.h"

namespace colstash::testing {

/// A host's own allocator: it cannot shrink, can be made to fail, and fails the test if it is asked
/// for memory that was not reserved first.
class AuditedAllocator final : public Allocator {
 public:
  explicit AuditedAllocator(std::shared_ptr<detail::Budget> budget) : budget_(std::move(budget)) {}
  ~AuditedAllocator() override {
    EXPECT_EQ(allocated, 0U);
    EXPECT_EQ(budget_->used(), 0U);
    EXPECT_EQ(budget_->overdraft(), 0U);
  }

  std::string_view name() const noexcept override { return "audited"; }
  void* allocate(std::size_t bytes) noexcept override {
    if (failing) {
      return nullptr;
    }
    allocated += bytes;
    EXPECT_TRUE(may_overdraw || allocated <= budget_->used());
    return default_allocator()->allocate(bytes);
  }
  void deallocate(void* memory, std::size_t bytes) noexcept override {
    allocated -= bytes;
    default_allocator()->deallocate(memory, bytes);
  }
  std::size_t footprint(std::size_t bytes) const noexcept override { return bytes; }

  bool failing = false;
  bool may_overdraw = false;
  std::uint64_t allocated = 0;

 private:
  std::shared_ptr<detail::Budget> budget_;
};

struct AuditedMemory {
  explicit AuditedMemory(std::uint64_t limit = std::numeric_limits<std::uint64_t>::max())
      : budget(std::make_shared<detail::Budget>(limit)),
        allocator(std::make_shared<AuditedAllocator>(budget)) {}

  Memory memory() const { return {budget, allocator}; }

  std::shared_ptr<detail::Budget> budget;
  std::shared_ptr<AuditedAllocator> allocator;
};

/// The code of the Error that `action` throws, if it throws one.
template <class Action>
std::optional<ErrorCode> error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

}  // namespace colstash::testing
