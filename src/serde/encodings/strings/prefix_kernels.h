// Joins shared prefixes to the rest of their values, with the best SIMD that the CPU has.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serde/encodings/strings.h"

namespace colstash::detail::strings {

/// Readable bytes that must come before the first suffix.
inline constexpr std::size_t kBeforeSuffixes = 64;

/// Appends values as StringDecoder::read() does: each is so many bytes of the one before, and then
/// its suffix. The first takes none.
void join_prefixes(const std::uint32_t* prefixes, const Strings& suffixes, std::uint32_t* ends,
                   Buffer& bytes);

}  // namespace colstash::detail::strings
