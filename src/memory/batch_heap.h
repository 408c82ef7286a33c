// The memory of the batches that consumers own, which no budget is charged for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>

#include "memory/region.h"

namespace colstash::detail {

/// A batch is many buffers that are each smaller than a huge page, and touching that much memory on
/// small pages takes several times as long as decoding into it. So they are cut from regions of
/// huge pages, and what consumers free is kept, up to an allowance, for the batches that follow.
///
/// Every method may be called from any thread.
class BatchHeap {
 public:
  static constexpr std::size_t kLeastAllowance = std::size_t{16} << 20;
  static constexpr std::size_t kMostAllowance = std::size_t{256} << 20;
  /// Beyond the allowance, this much may lie free between buffers that are still in use.
  static constexpr std::size_t kMostInGaps = 2 * Region::kSize;

  /// The process's heap, which is never destroyed.
  static BatchHeap& instance() noexcept;
  /// The allowance for reading from a budget of `limit` bytes.
  static std::size_t allowance_for(std::uint64_t limit) noexcept;

  /// Returns memory aligned to Allocator::kAlignment, or null.
  void* allocate(std::size_t bytes) noexcept;
  void deallocate(void* memory, std::size_t bytes) noexcept;
  /// Keeps no more than `bytes` of freed memory from now on.
  void set_allowance(std::size_t bytes) noexcept;

 private:
  struct Mapping {
    std::byte* start = nullptr;
    Region region{};
    /// Nothing more is cut from it, and each buffer goes back to the system as it is freed.
    bool retired = false;
  };
  /// The first unit of a mapping holds its place in a list.
  using Place = std::list<Mapping>::iterator;

  BatchHeap() = default;

  void* reuse(std::size_t size) noexcept;
  void* cut_from_new_mapping(std::size_t size) noexcept;
  void* cut(Mapping& mapping, std::size_t size) noexcept;
  bool retire_one() noexcept;
  void finish_with(Place mapping, Region::Run run) noexcept;

  // Guarded by allocator_mutex(), as are the mappings.
  std::list<Mapping> open_;  // those likeliest to have room come first
  std::list<Mapping> retired_;
  std::size_t idle_ = 0;  // in the open mappings
  std::size_t allowance_ = kLeastAllowance;
};

}  // namespace colstash::detail
