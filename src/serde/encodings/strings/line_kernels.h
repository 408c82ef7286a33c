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

/// A token's step is the length of its text, plus this if a separator follows that.
inline constexpr std::uint8_t kEndsValue = 0x80;

/// Appends the token of each code, and moves the target on. For each code, `tokens` has
/// kLongestToken bytes and `steps` one.
void expand_tokens(std::span<const std::uint16_t> codes, const char* tokens,
                   const std::uint8_t* steps, LineTarget& target);

}  // namespace colstash::detail::strings
