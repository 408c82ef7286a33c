// Prints the numbers of a pattern as strings.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "serde/encodings/strings/digit_kernels.h"
#include "serde/encodings/strings/pattern.h"

namespace colstash::detail::strings {

/// Works a batch at a time: convert() each field, then append().
class PatternPrinter {
 public:
  /// A batch holds at most `batch` strings, which is at most kDigitBatch. Borrows `pattern`.
  PatternPrinter(const Pattern& pattern, std::size_t batch, Reservation* scratch);

  /// Returns the bytes of digits. Buffer::kPadding readable bytes follow `numbers`.
  std::size_t convert(std::size_t field, const void* numbers, std::size_t count);
  /// Appends as StringDecoder::read() does. `digit_bytes` is the sum of what convert() returned.
  void append(std::size_t count, std::size_t digit_bytes, std::uint32_t* ends, Buffer& bytes);

 private:
  std::uint32_t* digits(std::size_t field);
  std::uint32_t* lengths(std::size_t field);

  const Pattern& pattern_;
  std::size_t batch_;
  // The pattern's constant text, end to end, with a group of zeros in the place of each field.
  Buffer text_;
  Buffer fields_;
  std::array<Printed, Pattern::kMaxFields> printed_{};
};

}  // namespace colstash::detail::strings
