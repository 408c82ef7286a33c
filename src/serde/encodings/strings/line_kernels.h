// Turns Lines into text and the ends of its values, with the best SIMD that the CPU has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace colstash::detail::strings {

/// Where decoded lines go. Buffer::kPadding bytes past their text and ends may be overwritten.
struct LineTarget {
  char* text;
  std::size_t size;     ///< Of `text` so far.
  std::uint32_t* ends;  ///< Gets the size at each separator.
};

/// Appends `lines`, which Buffer::kPadding readable bytes follow, and moves the target on. Unless
/// they hold `separators`, it returns false, having written no more than if they did.
bool split_lines(std::string_view lines, char separator, std::size_t separators,
                 LineTarget& target);

inline constexpr std::size_t kLongestToken = 16;

/// The codes whose tokens end a value: the separator's own, and all from `first` on.
struct EndingCodes {
  std::uint16_t separator;
  std::uint16_t first;

  bool has(std::size_t code) const { return code == separator || code >= first; }
};

/// What each code stands for.
struct TokenTexts {
  const char* bytes;            ///< kLongestToken for each.
  const std::uint8_t* lengths;  ///< Without any separator.
  EndingCodes endings;

  std::string_view operator[](std::size_t code) const {
    return {bytes + code * kLongestToken, lengths[code]};
  }
};

/// Appends the token of each code, and moves the target on.
void expand_tokens(std::span<const std::uint16_t> codes, const TokenTexts& tokens,
                   LineTarget& target);

/// Writes the offset in bytes after each code that ends a value. Buffer::kPadding bytes past
/// `codes` may be read, and past the offsets overwritten.
void find_value_ends(std::span<const std::uint16_t> codes, EndingCodes endings,
                     std::uint32_t* offsets);

}  // namespace colstash::detail::strings
