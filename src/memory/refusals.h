// The two ways in which asking for memory fails.
#pragma once

#include <cstdint>

#include "colstash/error.h"
#include "colstash/memory.h"

namespace colstash::detail {

[[noreturn]] inline void fail_over_budget(const MemoryManager& manager, std::uint64_t bytes) {
  fail(ErrorCode::over_budget, "the budget of ", manager.limit(), " bytes refused ", bytes,
       " more; raise the limit or release pinned blocks");
}

[[noreturn]] inline void fail_out_of_memory(const Allocator& allocator, std::uint64_t bytes) {
  fail(ErrorCode::out_of_memory, "the ", allocator.name(), " allocator cannot supply ", bytes,
       " bytes; lower the memory limit to what the machine has");
}

}  // namespace colstash::detail
