// One writer's or reader's share of the budget.
#pragma once

#include <cstddef>
#include <cstdint>

#include "colstash/export.h"
#include "colstash/memory.h"

namespace colstash::detail {

/// Reserves from a MemoryManager in steps, then allocates. Used by one thread at a time. Buffers
/// point at it, so it does not move and must outlive them.
class COLSTASH_API Reservation {
 public:
  /// What to do when the manager refuses.
  enum class OnRefusal { fail, overdraw };

  explicit Reservation(Memory memory, OnRefusal on_refusal = OnRefusal::fail);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  /// Throws ErrorCode::over_budget or ErrorCode::out_of_memory, having changed nothing.
  void* allocate(std::size_t bytes);
  /// The bytes stay reserved, as slack, until trim().
  void deallocate(void* memory, std::size_t bytes) noexcept;

  /// Tries to have `bytes` reserved beyond those in use.
  bool hold(std::uint64_t bytes);
  /// Gives the slack back to the manager.
  void trim() noexcept;

  void set_on_refusal(OnRefusal on_refusal) noexcept { on_refusal_ = on_refusal; }
  std::uint64_t in_use() const noexcept { return in_use_; }
  const Memory& memory() const noexcept { return memory_; }

 private:
  bool cover(std::uint64_t total);
  void settle_overdraft() noexcept;

  Memory memory_;
  OnRefusal on_refusal_;
  std::uint64_t in_use_ = 0;
  std::uint64_t reserved_ = 0;
  std::uint64_t overdrawn_ = 0;  // in_use_ - reserved_, when that is positive
};

}  // namespace colstash::detail
