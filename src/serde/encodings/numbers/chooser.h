// Picks the encoding of a stream.
#pragma once

#include <array>
#include <memory>

#include "serde/encodings/numbers/encoding.h"

namespace colstash::detail::numbers {

/// How the same stream of the previous chunk was encoded. It is only ever a hint.
struct Precedent {
  const Encoding* winner = nullptr;
  double bytes_per_value = 0;
  /// Chunks that may follow it before the choice is made afresh.
  int uses_left = 0;
  std::array<std::unique_ptr<Precedent>, 4> children{};
};

/// Appends one stream in the encoding that costs least, and says which that was.
Id write_best(const Input& input, const Choice& choice, Buffer& out);

/// Appends one stream in `encoding`, or nothing if that cannot hold the values.
bool write_as(const Encoding& encoding, const Input& input, const Choice& choice, Buffer& out);

/// The cost of the stream that write_best() would append.
double estimate_best(const Sample& sample, const Choice& choice);

}  // namespace colstash::detail::numbers
