#include "memory/recycling_allocator.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "memory/batch_heap.h"
#include "memory/pages.h"
#include "memory/sanitizer.h"

namespace colstash::detail {
namespace {

constexpr std::size_t kSmallestRecycled = 4096;

bool is_recycled(std::size_t size) noexcept {
  return size >= kSmallestRecycled && size <= kLargestClass;
}

std::size_t alignment_of(std::size_t size) noexcept {
  if (size < kSmallestPagedClass) {
    return Allocator::kAlignment;
  }
  return size < kHugePage ? page_size() : kHugePage;
}

}  // namespace

RecyclingAllocator::RecyclingAllocator(std::string_view name,
                                       std::unique_ptr<Backend> backend) noexcept
    : name_(name), backend_(std::move(backend)) {}

void* RecyclingAllocator::allocate(std::size_t bytes) noexcept {
  if (bytes > kLargestAllocation) {
    return nullptr;
  }
  // AddressSanitizer finds overruns, stale pointers and leaks only in memory that it handed out.
  if constexpr (kAddressSanitizer) {
    void* memory = nullptr;
    return ::posix_memalign(&memory, kAlignment, bytes) == 0 ? memory : nullptr;
  }
  const std::size_t size = class_size(bytes);
  void* memory = is_recycled(size) ? reuse(size) : nullptr;
  if (memory == nullptr) {
    memory = backend_->acquire(size, alignment_of(size));
  }
  if (memory != nullptr && size >= kHugePage) {
    allow_huge_pages(memory, size, true);
  }
  return memory;
}

void RecyclingAllocator::deallocate(void* memory, std::size_t bytes) noexcept {
  if constexpr (kAddressSanitizer) {
    std::free(memory);
    return;
  }
  const std::size_t size = class_size(bytes);
  if (size >= kHugePage) {
    allow_huge_pages(memory, size, false);  // the back end may use it for small allocations
  }
  if (!is_recycled(size)) {
    backend_->release(memory, size);
    return;
  }
  *static_cast<void**>(memory) = nullptr;  // so that any page fault happens outside the lock
  {
    const std::scoped_lock lock(allocator_mutex());
    Shelf& shelf = shelves_[class_index(size)];
    *static_cast<void**>(memory) = shelf.top;
    shelf = {.top = memory, .size = size, .last_used = ++clock_};
    kept_ += size;
    if (kept_ <= kMostKept) {
      return;
    }
  }
  keep_at_most(kMostKept);
}

std::size_t RecyclingAllocator::shrink(void* memory, std::size_t bytes, std::size_t kept) noexcept {
  const std::size_t size = class_size(bytes);
  if (size < kSmallestPagedClass) {
    return size;  // it shares its pages
  }
  const std::size_t needed = std::min(round_up(kept, page_size()), size);
  if (needed == size || kAddressSanitizer) {
    return needed;
  }
  std::byte* tail = static_cast<std::byte*>(memory) + needed;
  if (size >= kHugePage) {
    allow_huge_pages(memory, size, false);
    // Splitting is slow, so a small share is left for the system to reclaim when it has to.
    if (round_up(needed, kHugePage) - needed > needed / 16) {
      split_huge_page(tail);
    }
  }
  discard_pages(tail, size - needed);
  return needed;
}

void RecyclingAllocator::trim() noexcept {
  keep_at_most(kMostKeptAfterTrim);
  BatchHeap::instance().set_allowance(0);
}

void* RecyclingAllocator::reuse(std::size_t size) noexcept {
  const std::scoped_lock lock(allocator_mutex());
  Shelf& shelf = shelves_[class_index(size)];
  return shelf.top != nullptr ? take(shelf) : nullptr;
}

void* RecyclingAllocator::take(Shelf& shelf) noexcept {
  kept_ -= shelf.size;
  return std::exchange(shelf.top, *static_cast<void**>(shelf.top));
}

void RecyclingAllocator::keep_at_most(std::size_t bytes) noexcept {
  std::unique_lock lock(allocator_mutex());
  while (kept_ > bytes) {
    Shelf& stalest = *std::ranges::min_element(shelves_, {}, [](const Shelf& shelf) {
      return std::pair(shelf.top == nullptr, shelf.last_used);
    });
    const std::size_t size = stalest.size;
    void* memory = take(stalest);
    lock.unlock();
    backend_->release(memory, size);
    lock.lock();
  }
}

}  // namespace colstash::detail
