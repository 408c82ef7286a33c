// Finds what a piece of text repeats of itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "colstash/detail/buffer.h"

namespace colstash::detail::strings {

inline constexpr std::size_t kLongestLzPiece = std::size_t{1} << 20;

/// So many bytes that are new, and then so many that repeat those `distance` back.
struct [[gnu::packed]] Copy {
  std::uint8_t literals;
  std::uint8_t length;
  std::uint32_t distance;  ///< At least 1, even if nothing is repeated.
};

/// The Copy values that make up `piece`, which is not empty and at most kLongestLzPiece long.
/// Buffer::kPadding readable bytes follow it. The result is the same on every CPU.
Buffer find_copies(std::string_view piece, Reservation* scratch);

}  // namespace colstash::detail::strings
