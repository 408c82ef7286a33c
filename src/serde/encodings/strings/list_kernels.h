// Kernels that measure a list of strings, and copy strings out of it by their codes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "serde/encodings/strings/string_list.h"

namespace colstash::detail::strings {

/// Every sequence of `size` entries, joined. Their codes are the digits of its place, the first
/// the most significant.
struct EntryGroups {
  static constexpr std::size_t kLargestSlot = 32;

  std::size_t size;  ///< 2 or 4.
  std::size_t entries;
  std::size_t slot;  ///< The bytes for each group's text: 8, 16 or 32.
  const char* texts;
  const std::uint32_t* ends;  ///< `size` for each group, from its own start.
};

/// Where strings go: after the first `size` bytes of `text`, which has room for them and padding.
struct TextEnd {
  char* text;
  std::size_t size;
  std::uint32_t* ends;
};

/// Those that copy return the new size of the text.
struct ListKernels {
  LengthRange (*length_range)(const Strings& strings);
  std::size_t (*copy_entries)(const Strings& entries, LengthRange lengths,
                              std::span<const std::uint16_t> codes, TextEnd out);
  /// The codes make whole groups.
  std::size_t (*copy_groups)(const EntryGroups& groups, std::span<const std::uint16_t> codes,
                             TextEnd out);
};

/// On the best SIMD target that this CPU has.
const ListKernels& list_kernels();

}  // namespace colstash::detail::strings
