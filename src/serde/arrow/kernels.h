// The loops that import and export share. Arrow's buffers may have any alignment.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serde/encodings/bytes.h"

namespace colstash::detail {

template <class T>
T load_at(const std::byte* values, std::size_t index) {
  return load<T>(values + index * sizeof(T));
}

/// Writes a byte, 0 or 1, for each of `count` bits from bit `first` on.
void unpack_bitmap(const std::byte* bits, std::size_t first, std::size_t count, std::uint8_t* out);

/// Writes a bit for each of `count` bytes, set if the byte is not 0, and returns how many are set.
std::size_t pack_bitmap(const std::uint8_t* bytes, std::size_t count, std::byte* out);

/// Copies dictionary indices of `width` bytes, putting 0 in null rows, and returns the largest, as
/// if they were unsigned. `valid` has a byte a row, or is null if every row is valid.
std::uint64_t copy_indices(const std::byte* indices, std::size_t width, const std::uint8_t* valid,
                           std::size_t count, std::byte* out);

/// A row of a string_view or binary_view array.
struct StringView {
  static constexpr std::size_t kInlineBytes = 12;

  std::int32_t size;
  /// A string of up to kInlineBytes is held in place of these three, padded with zeros.
  std::uint32_t prefix;
  std::int32_t buffer;
  std::int32_t offset;
};

}  // namespace colstash::detail
