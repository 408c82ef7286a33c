// Splits strings into the numbers of a pattern, and the exceptions that do not follow it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "serde/encodings/strings.h"
#include "serde/encodings/strings/pattern.h"
#include "serde/encodings/strings/string_list.h"

namespace colstash::detail::strings {

struct Parsed {
  struct Stream {
    NumberType type;
    Buffer values;
  };

  Pattern pattern;
  /// The numbers of the strings that follow the pattern.
  std::vector<Stream> streams;
  /// What is left of those strings, if the pattern has a tail.
  StringList tails;
  /// The positions of the others, as std::uint32_t.
  Buffer exception_positions;

  Positions exceptions() const { return exception_positions.view<std::uint32_t>(); }
  Numbers numbers(std::size_t index) const {
    const Stream& stream = streams[index];
    return {stream.type, stream.values.data(), stream.values.size() / stream.type.width};
  }
  std::uint64_t number(std::size_t index, std::size_t i) const {
    const Stream& stream = streams[index];
    return stream.type.width == kUint64.width ? stream.values.data<std::uint64_t>()[i]
                                              : stream.values.data<std::uint32_t>()[i];
  }
};

Parsed parse(Pattern pattern, const Strings& strings, Reservation* scratch);

/// Infers a pattern from a sample and parses with it. None unless enough strings follow it.
std::optional<Parsed> infer_and_parse(const Strings& strings, Reservation* scratch);

}  // namespace colstash::detail::strings
