// How the distance of a Copy is stored, and the kernel that turns copies back into text.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serde/encodings/bytes.h"
#include "serde/encodings/strings/copy_finder.h"

namespace colstash::detail::strings {

/// A distance is stored as a small float of itself plus 4: a code, whose two lowest bits follow the
/// leading one, and whose other bits count the low bits that remain. A distance of 0 stands for the
/// one before.
struct CodedDistance {
  explicit constexpr CodedDistance(std::uint32_t distance)
      : bits(static_cast<unsigned>(29 - __builtin_clz(distance + 4))),
        code(4 * bits + ((distance + 4) >> bits) - 4),
        low((distance + 4) & ((1U << bits) - 1)) {}

  unsigned bits;
  unsigned code;
  std::uint32_t low;
};

inline constexpr CodedDistance kFurthest(kLongestLzPiece - 1);

/// Copies, as an array for each of their parts. Buffer::kPadding readable bytes follow each.
struct CopyArrays {
  std::size_t count;
  const std::uint8_t* literal_counts;
  const std::uint8_t* lengths;
  const std::uint8_t* distance_codes;
  Bytes low_bits;
  Bytes literals;
};

/// Writes the `size` bytes that the copies make, and may overwrite Buffer::kPadding more. False,
/// having written no further than that, if they make another amount or reach outside their data.
bool apply_copies(const CopyArrays& copies, char* out, std::size_t size);

}  // namespace colstash::detail::strings
