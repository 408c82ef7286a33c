// Takes the separators out of Lines, with the best SIMD that the CPU has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace colstash::detail::strings {

/// Appends all of `lines` but its separators to the `size` bytes of `text`, and writes to `ends`
/// the size at each separator. Buffer::kPadding bytes past `lines` are read, and as many past the
/// text may be overwritten.
void split_lines(std::string_view lines, char separator, char* text, std::size_t size,
                 std::uint32_t* ends);

}  // namespace colstash::detail::strings
