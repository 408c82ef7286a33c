// Parses the fields of a template that are fractions or words, a batch of strings at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serde/encodings/strings/pattern.h"

namespace colstash::detail::strings {

/// Where parsing has got to in each of `count` strings. A cursor may be past its string's end,
/// but at most one byte past the text.
struct Cursors {
  const char* text;
  std::uint32_t* at;
  const std::uint32_t* ends;
  std::uint32_t* misfits;  ///< Set to other than zero for a string that lacks the field.
  std::size_t count;
};

// Each moves the cursors past the field, and writes its numbers as its type.

void scan_fraction(const Cursors& cursors, const PatternField& field, std::byte* numbers);
/// Takes the longest word that matches.
void scan_word(const Cursors& cursors, const PatternField& field, std::byte* numbers);

}  // namespace colstash::detail::strings
