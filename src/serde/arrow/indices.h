// The indices of a dictionary, as an import copies them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace colstash::detail {

/// Copies indices of `width` bytes, putting 0 in null rows, and returns the largest, as if they
/// were unsigned. `valid` has a byte a row, or is null if every row is valid.
std::uint64_t copy_indices(const std::byte* indices, std::size_t width, const std::uint8_t* valid,
                           std::size_t count, std::byte* out);

}  // namespace colstash::detail
