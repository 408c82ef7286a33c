// Arrow's bit a row, to and from a Column's byte a row. Buffers may have any alignment.
#pragma once

#include <cstddef>
#include <cstdint>

namespace colstash::detail {

inline bool bit_at(const std::byte* bits, std::size_t index) {
  return (std::to_integer<unsigned>(bits[index / 8]) >> (index % 8) & 1U) != 0;
}

/// Writes a byte, 0 or 1, for each of `count` bits from bit `first` on.
void unpack_bitmap(const std::byte* bits, std::size_t first, std::size_t count, std::uint8_t* out);

/// Writes a bit for each of `count` bytes, set if the byte is not 0, and returns how many are set.
std::size_t pack_bitmap(const std::uint8_t* bytes, std::size_t count, std::byte* out);

}  // namespace colstash::detail
