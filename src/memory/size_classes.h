// The sizes in which memory is handed out: four to each doubling, so at most a fifth is unused.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "colstash/memory.h"
#include "memory/pages.h"

namespace colstash::detail {

/// Classes from here up are whole pages, and are aligned to a page.
inline constexpr std::size_t kSmallestPagedClass = 8192;
/// Above this, sizes are only rounded up to a page.
inline constexpr std::size_t kLargestClass = std::size_t{8} << 20;

/// What an allocation of `bytes` is rounded up to.
inline std::size_t class_size(std::size_t bytes) noexcept {
  if (bytes > kLargestClass) {
    return bytes > kLargestAllocation ? bytes : round_up(bytes, page_size());
  }
  const std::size_t unit = std::max(std::bit_floor(bytes) / 4, Allocator::kAlignment);
  const std::size_t rounded = round_up(std::max<std::size_t>(bytes, 1), unit);
  return rounded < kSmallestPagedClass ? rounded : round_up(rounded, page_size());
}

/// A small number that identifies a class, given its size.
constexpr std::size_t class_index(std::size_t size) noexcept {
  const auto doubling = static_cast<std::size_t>(std::bit_width(size / Allocator::kAlignment)) - 1;
  return (4 * doubling) + (size >> (std::bit_width(size) - 3)) - 4;
}

inline constexpr std::size_t kClassCount = class_index(kLargestClass) + 1;

}  // namespace colstash::detail
