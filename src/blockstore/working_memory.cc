#include "blockstore/working_memory.h"

#include "blockstore/store_core.h"

namespace colstash::detail {

bool WorkingMemory::reserve(std::uint64_t bytes) {
  return reserve_by(bytes, {.may_spill_writes = true});
}

bool WorkingMemory::reserve_by(std::uint64_t bytes, Claim claim) {
  if (!core_.evictor().reserve(bytes, claim)) {
    return false;
  }
  core_.ledger().working += bytes;
  return true;
}

void WorkingMemory::release(std::uint64_t bytes) noexcept {
  core_.ledger().working -= bytes;
  core_.ledger().release(bytes);
}

std::uint64_t WorkingMemory::limit() const noexcept {
  return core_.ledger().limit();
}

void WorkingMemory::overdraw(std::int64_t bytes) noexcept {
  core_.ledger().overdraw(bytes);
}

}  // namespace colstash::detail
