// Handles short strings a machine word at a time, relying on the padding that follows them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "serde/encodings/bytes.h"

namespace colstash::detail::strings {

inline constexpr std::size_t kWord = sizeof(std::uint64_t);

/// The most that masked_word() can see of a string.
inline constexpr std::size_t kMaskedBytes = 32;

inline constexpr auto kOnesThenZeros = [] {
  std::array<std::uint8_t, 2 * kMaskedBytes> bytes{};
  std::fill_n(bytes.begin(), kMaskedBytes, 0xFF);
  return bytes;
}();

/// Selects those bytes of a string's `index`th word that are among its first `length`, which is at
/// most kMaskedBytes.
inline std::uint64_t word_mask(std::size_t length, std::size_t index = 0) {
  return load<std::uint64_t>(kOnesThenZeros.data() + kMaskedBytes - length + index * kWord);
}

/// The `index`th word of a string, with zeros past its end.
inline std::uint64_t masked_word(const char* text, std::size_t length, std::size_t index = 0) {
  return load<std::uint64_t>(text + index * kWord) & word_mask(length, index);
}

/// Returns `value`, but hides from the optimiser where it came from.
inline std::uint64_t opaque(std::uint64_t value) {
  asm("" : "+r"(value));
  return value;
}

/// Copies `length` bytes in whole blocks, so it reads and writes up to kBlock bytes too many.
template <std::size_t kBlock = 32>
void copy_blocks(char* to, const char* from, std::size_t length) {
  std::size_t done = 0;
  do {
    std::array<char, kBlock> block;  // The ranges may overlap beyond `length`.
    std::memcpy(block.data(), from + done, kBlock);
    std::memcpy(to + done, block.data(), kBlock);
    done += kBlock;
  } while (done < length);
}

/// Orders strings by their first 16 bytes. Those with equal keys must be compared in full.
__extension__ using OrderKey = unsigned __int128;

inline OrderKey order_key(const char* text, std::size_t length) {
  const std::size_t seen = std::min(length, sizeof(OrderKey));
  return OrderKey{__builtin_bswap64(masked_word(text, seen, 0))} << 64 |
         __builtin_bswap64(masked_word(text, seen, 1));
}

}  // namespace colstash::detail::strings
