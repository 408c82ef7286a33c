// Pages of memory, as the operating system gives and takes them.
#pragma once

#include <cstddef>

namespace colstash::detail {

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;
/// More than any address space holds, and little enough that rounding it up cannot wrap.
inline constexpr std::size_t kLargestAllocation = ~std::size_t{0} / 4;

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) noexcept {
  return (bytes + unit - 1) / unit * unit;
}

/// The size of a small page.
std::size_t page_size() noexcept;

/// Maps whole pages that are not yet resident, or returns null.
void* map_pages(std::size_t bytes, std::size_t alignment) noexcept;
void unmap_pages(void* memory, std::size_t bytes) noexcept;

/// Makes each whole huge page of the range resident now, where the system allows it. First touch
/// is several times faster this way. `memory` is aligned to kHugePage, and holds nothing yet.
void fault_in_huge_pages(void* memory, std::size_t bytes) noexcept;
/// Frees the physical memory behind whole pages, which stay mapped.
void discard_pages(void* memory, std::size_t bytes) noexcept;
/// The same, for a range that may begin inside a huge page.
void split_and_discard_pages(void* memory, std::size_t bytes) noexcept;

}  // namespace colstash::detail
