// Decodes the strings that follow a template's pattern.
#pragma once

#include <cstddef>
#include <memory>

#include "serde/encodings/strings.h"

namespace colstash::detail::strings {

/// Reads a pattern, its numbers and its tails as a stream of `count` strings. If they are
/// untrusted, takes what their text may come to from `options.max_bytes`.
std::unique_ptr<StringDecoder> open_followers(ByteReader& payload, std::size_t count,
                                              DecodeOptions& options);

}  // namespace colstash::detail::strings
