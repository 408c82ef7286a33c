// Splits strings into the numbers of a pattern, and the exceptions that do not follow it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "serde/encodings/strings.h"
#include "serde/encodings/strings/pattern.h"

namespace colstash::detail::strings {

struct Parsed {
  Pattern pattern;
  /// For each field, the numbers of the strings that follow the pattern.
  std::vector<Buffer> numbers;
  /// The positions of the others, as std::uint32_t.
  Buffer exception_positions;

  Positions exceptions() const { return exception_positions.view<std::uint32_t>(); }
  Numbers field(std::size_t index) const {
    const NumberType type = pattern.fields[index].type();
    return {type, numbers[index].data(), numbers[index].size() / type.width};
  }
  std::uint64_t number(std::size_t index, std::size_t i) const {
    return pattern.fields[index].wide ? numbers[index].data<std::uint64_t>()[i]
                                      : numbers[index].data<std::uint32_t>()[i];
  }
};

Parsed parse(Pattern pattern, const Strings& strings, Reservation* scratch);

/// Infers a pattern from a sample and parses with it. None unless most strings follow it.
std::optional<Parsed> infer_and_parse(const Strings& strings, Reservation* scratch);

}  // namespace colstash::detail::strings
