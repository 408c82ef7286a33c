// Replaces bytes by a table, with the best SIMD that the CPU has.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace colstash::detail::strings {

struct ByteTable {
  std::array<std::uint8_t, 256> to{};
  std::size_t size = 0;  ///< `to` is zero from here on. A smaller table is quicker.
};

/// `out` may be `bytes`. Up to Buffer::kPadding bytes more are read and overwritten.
void translate_bytes(const ByteTable& table, const char* bytes, std::size_t count, char* out);

}  // namespace colstash::detail::strings
