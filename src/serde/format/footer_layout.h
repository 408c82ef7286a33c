// The fixed parts of a block's file. docs/format.md describes the whole.
#pragma once

#include <array>
#include <cstdint>

#include "serde/format/footer.h"

namespace colstash::detail {

using Magic = std::array<char, 8>;
inline constexpr Magic kMagic{'C', 'O', 'L', 'S', 'T', 'A', 'S', 'H'};

struct FileHeader {
  Magic magic;
  std::uint32_t version;
  std::uint32_t zero;
};

/// Followed by the entries of the chunks and of the dictionaries, the first row of each chunk (from
/// version 2), the type table, the summaries, padding, and the Trailer.
struct FooterHead {
  static constexpr std::uint32_t kMixed = 1;

  std::uint64_t zero;  ///< A segment begins with its size, so this ends the segments.
  std::uint64_t size;
  std::uint32_t version;
  std::uint32_t flags;
  std::uint64_t offset;
  std::uint64_t rows;
  std::uint64_t chunk_count;
  std::uint64_t dictionary_count;
  std::uint64_t type_table_size;

  std::uint64_t entries_size() const {
    return (chunk_count + dictionary_count) * sizeof(SegmentEntry);
  }
  /// With the first rows.
  std::uint64_t directory_size() const {
    return entries_size() + (version == 1 ? 0 : chunk_count * sizeof(std::uint64_t));
  }
};

struct Trailer {
  std::uint64_t footer_size;
  std::uint64_t checksum;  ///< Of the footer up to the trailer.
  Magic magic;
};

static_assert(sizeof(FileHeader) == kHeaderSize && sizeof(Trailer) == kTrailerSize);
static_assert(sizeof(FooterHead) == 64 && sizeof(SegmentEntry) == 48);

}  // namespace colstash::detail
