// A block's metadata, read in place from the bytes that end its file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "colstash/schema.h"
#include "serde/encodings/bytes.h"
#include "serde/format/checksum.h"
#include "serde/format/chunk_summary.h"
#include "serde/format/outline.h"

namespace colstash::detail {

/// Bytes before the first segment.
inline constexpr std::size_t kHeaderSize = 16;
/// The fixed bytes that end a footer, and say how long it is.
inline constexpr std::size_t kTrailerSize = 24;

/// The most rows that a chunk may have.
inline constexpr std::size_t kMaxChunkRows = std::size_t{1} << 20;

/// Where a segment is: a chunk, or the entries of an Arrow dictionary.
struct SegmentEntry {
  std::uint64_t offset;  ///< From the start of the block's file.
  std::uint64_t size;
  std::uint64_t checksum;
  std::uint64_t rows;
  std::uint64_t decoded_bytes;   ///< Caps what a reader allocates: see decoded_bytes().
  std::uint64_t summary_offset;  ///< Of its ChunkSummary, among the summaries.

  Part whole() const { return {offset, size, checksum}; }
};

/// Borrows the bytes of a footer that this library wrote or check_footer_structure() accepted.
class Footer {
 public:
  explicit Footer(Bytes bytes) : bytes_(bytes) {}

  Bytes bytes() const { return bytes_; }
  std::uint32_t version() const;
  std::uint64_t rows() const;
  bool mixed() const;
  /// Covers the footer, and so through the directory every byte of the block.
  std::uint64_t checksum() const;
  /// Of the whole block as a file.
  std::uint64_t file_size() const;
  std::uint64_t segment_bytes() const { return file_size() - kHeaderSize - bytes_.size(); }

  std::size_t chunk_count() const;
  SegmentEntry chunk(std::size_t index) const;
  /// The rows before a chunk, which may be the one after the last.
  std::uint64_t first_row(std::size_t chunk) const;
  std::size_t dictionary_count() const;
  /// Has size 0 in a slice that does not use it.
  SegmentEntry dictionary(std::size_t index) const;
  ChunkSummary summary(const SegmentEntry& chunk) const;
  /// That of a chunk's root, given the block's schema.
  Outline outline(const SegmentEntry& chunk, const Schema& schema) const;
  /// What a chunk or dictionary is checked by. They are end to end.
  std::vector<Part> parts(const SegmentEntry& segment) const;
  /// The chunks and dictionaries that it has, in the order of the file.
  std::vector<SegmentEntry> segments() const;
  /// If the records are a union, the rows of each alternative in these chunks.
  std::vector<std::uint64_t> alternative_rows(std::size_t begin_chunk, std::size_t end_chunk) const;

  /// The required features, the schema, and whatever a later release has put after it.
  Bytes type_table() const;
  /// Parses the type table. Throws ErrorCode::unsupported if it names an unknown feature.
  Schema schema() const;

 private:
  ByteReader summary_reader(const SegmentEntry& chunk) const;

  Bytes bytes_;
};

/// The bytes that begin a block.
std::array<std::byte, kHeaderSize> block_header(std::uint32_t version);
/// The version that a header claims, which no checksum covers. Throws ErrorCode::corrupt.
std::uint32_t header_version(Bytes header);
/// Throws ErrorCode::unsupported if it is newer than this library's.
void check_version(std::uint32_t version);
/// The size of the footer that `trailer` ends.
std::uint64_t footer_size(Bytes trailer);

// These throw ErrorCode::corrupt or unsupported.

/// Checks that a footer is as it was written.
void check_footer_intact(Bytes footer);
/// Checks an intact footer from outside, except for its outlines, which check themselves as they
/// are read.
void check_footer_structure(const Footer& footer);
/// Checks the bytes that were read for a part.
void check_part(const Part& part, const std::byte* bytes);

}  // namespace colstash::detail
