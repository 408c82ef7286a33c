// Lays out rows that differ only in a run of digits, with the best SIMD that the CPU has.
#pragma once

#include <cstddef>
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

}  // namespace colstash::detail::strings
