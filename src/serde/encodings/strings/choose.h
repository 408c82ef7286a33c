// Picks the encoding of a stream of strings, and writes the stream.
#pragma once

#include <optional>

#include "serde/encodings/strings/encoding.h"

namespace colstash::detail::strings {

/// Appends a stream in `encoding`, or returns false with `out` as it was.
bool try_encoding(const Encoding& encoding, Attempt& attempt, Buffer& out);

/// Appends a stream in the best of `candidates`, or plain. Returns its bounds if they came free.
/// See Attempt for `are_entries`.
std::optional<StringBounds> write_strings(const Strings& strings, IdSet candidates,
                                          const EncodeOptions& options, Buffer& out,
                                          bool are_entries = false);

}  // namespace colstash::detail::strings
