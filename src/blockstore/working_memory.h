// The manager that staging and scratch are reserved from.
#pragma once

#include <cstdint>

#include "blockstore/residency.h"
#include "colstash/memory.h"

namespace colstash::detail {

class StoreCore;

/// Evicts what loses nothing by it, and then refuses. That is all that a reader's scratch may do.
class WorkingMemory : public MemoryManager {
 public:
  explicit WorkingMemory(StoreCore& core) : core_(core) {}

  bool reserve(std::uint64_t bytes) override;
  void release(std::uint64_t bytes) noexcept override;
  std::uint64_t limit() const noexcept override;
  void overdraw(std::int64_t bytes) noexcept override;

 protected:
  bool reserve_by(std::uint64_t bytes, Claim claim);

 private:
  StoreCore& core_;
};

}  // namespace colstash::detail
