// Pages of memory, as the operating system gives and takes them.
#pragma once

#include <cstddef>

namespace colstash::detail {

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;
/// More than any address space holds, and little enough that rounding it up cannot wrap.
inline constexpr std::size_t kLargestAllocation = ~std::size_t{0} / 4;

/// `unit` is a power of two.
constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) noexcept {
  return (bytes + unit - 1) & ~(unit - 1);
}

/// The size of a small page.
std::size_t page_size() noexcept;

/// Maps whole pages that are not yet resident, or returns null.
void* map_pages(std::size_t bytes, std::size_t alignment) noexcept;
void unmap_pages(void* memory, std::size_t bytes) noexcept;

/// Whether first touch takes a huge page, where the system has them. That is several times faster,
/// but the kernel then also fills in whatever is discarded. Pages already there stay as they are.
void allow_huge_pages(void* memory, std::size_t bytes, bool allowed) noexcept;
/// Frees the physical memory behind whole pages, which stay mapped.
void discard_pages(void* memory, std::size_t bytes) noexcept;
/// Turns the huge page around this small one, which is no longer needed, into small pages. Until
/// then, a discarded part of it is reclaimed only when the system runs short.
void split_huge_page(void* unneeded_page) noexcept;

}  // namespace colstash::detail
