// The manager that staging and scratch are reserved from.
#pragma once

#include <cstdint>

#include "blockstore/eviction/evictor.h"
#include "colstash/memory.h"

namespace colstash::detail {

/// Evicts what loses nothing by it, and then refuses. That is all that a reader's scratch may do.
class WorkingMemory : public MemoryManager {
 public:
  WorkingMemory(Evictor& evictor, Ledger& ledger) : evictor_(evictor), ledger_(ledger) {}

  bool reserve(std::uint64_t bytes) override { return reserve_by(bytes, Claim(Purpose::working)); }
  void release(std::uint64_t bytes) noexcept override {
    ledger_.end_work(bytes);
    ledger_.release(bytes);
  }
  std::uint64_t limit() const noexcept override { return ledger_.limit(); }
  void overdraw(std::int64_t bytes) noexcept override { ledger_.overdraw(bytes); }

 protected:
  bool reserve_by(std::uint64_t bytes, Claim claim) {
    if (!evictor_.reserve(bytes, claim)) {
      return false;
    }
    ledger_.begin_work(bytes);
    return true;
  }

 private:
  Evictor& evictor_;
  Ledger& ledger_;
};

}  // namespace colstash::detail
