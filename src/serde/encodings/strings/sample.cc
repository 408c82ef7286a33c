#include "serde/encodings/strings/sample.h"

#include <algorithm>
#include <bit>

namespace colstash::detail::strings {

LengthRange length_range(const Strings& strings) {
  // Lengths are under 2^31, and every SIMD target compares signed lanes.
  std::int32_t shortest = std::numeric_limits<std::int32_t>::max();
  std::int32_t longest = 0;
  for (std::size_t i = 0; i < strings.count; ++i) {
    const auto length = static_cast<std::int32_t>(strings.offsets[i + 1] - strings.offsets[i]);
    shortest = std::min(shortest, length);
    longest = std::max(longest, length);
  }
  return {static_cast<std::uint32_t>(shortest), static_cast<std::uint32_t>(longest)};
}

Estimate Sample::packed_lengths(double count) const {
  // A few long values become patches, and do not widen the rest.
  const auto usual_longest = static_cast<std::uint64_t>(4 * text_bytes() / this->count());
  const std::uint64_t longest = std::min<std::uint64_t>(lengths_.longest, usual_longest);
  const auto bits = static_cast<double>(std::bit_width(longest - lengths_.shortest));
  return {kStreamOverhead + count * bits / 8, count * 0.5};
}

}  // namespace colstash::detail::strings
