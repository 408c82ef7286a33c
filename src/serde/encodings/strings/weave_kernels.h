// Lays out rows that differ only in a run of digits, with the best SIMD that the CPU has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace colstash::detail::strings {

/// Rows of one size: constant text around `length` digits.
struct EvenRows {
  std::string_view before;
  std::size_t length;  ///< At least 1.
  std::string_view after;
  const char* digits;  ///< Those of the first row. 32 readable bytes follow those of the last.
  std::size_t stride;  ///< From the digits of one row to those of the next. At least `length`.

  std::size_t size() const { return before.size() + length + after.size(); }
};

/// Writes as many of the first `count` rows as it can do quickly, and returns how many that is.
std::size_t weave_rows(const EvenRows& rows, std::size_t count, char* out);

/// The `size` bytes of `text`, with `bits` set wherever `mask` has them. 64 readable bytes follow
/// each of the two.
struct Overlay {
  const char* text;
  const char* mask;
  std::uint8_t bits;
  std::size_t size;
};

/// These may write and read 64 bytes more.
void write_overlay(const Overlay& overlay, char* out);
bool is_overlay(const Overlay& overlay, const char* found);

}  // namespace colstash::detail::strings
