// The text of numbers that count upwards by one, as identifiers often do.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serde/encodings/strings.h"
#include "serde/encodings/strings/pattern.h"

namespace colstash::detail::strings {

/// Converts no number. It keeps the text of a hundred rows, and changes only the digits that do.
class SerialText {
 public:
  /// Borrows `pattern`. The other calls need it to be simple.
  SerialText(const Pattern& pattern, Reservation* scratch) : pattern_(pattern), rows_(scratch) {}

  /// Appends as StringDecoder::read() does, or returns false if it cannot print these `numbers`.
  bool append(const Numbers& numbers, std::uint32_t* ends, Buffer& bytes);
  /// The same for `count` numbers from `first`.
  bool append(std::uint64_t first, std::size_t count, std::uint32_t* ends, Buffer& bytes);
  /// True only if the `count` strings from `begin` are those of the numbers from `first`.
  bool matches(std::uint64_t first, const Strings& strings, std::size_t begin, std::size_t count);

 private:
  bool prepare(std::uint64_t first, std::size_t count);
  void lay_out(std::size_t digits);
  void move_to(std::uint64_t thousands);
  char* digit(std::size_t power);
  template <class Visit>
  bool all_runs(std::uint64_t first, std::size_t count, Visit visit);

  const Pattern& pattern_;
  // The hundred rows from a multiple of 1,000; then as many bytes, set where the hundreds are.
  Buffer rows_;
  std::uint64_t thousands_ = 0;
  std::size_t digits_ = 0;
  std::size_t row_size_ = 0;
};

}  // namespace colstash::detail::strings
