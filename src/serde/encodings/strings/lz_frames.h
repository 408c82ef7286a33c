// Pieces of text as frames, which decode independently. A frame is the piece's copies, with each of
// their parts in a stream of numbers: those are unpacked with SIMD, which leaves only the copying.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "serde/encodings/strings/copy_finder.h"
#include "serde/encodings/strings/encoding.h"

namespace colstash::detail::strings {

/// Half of it would make text about 3% larger, and a row half as dear.
inline constexpr std::size_t kLzPiece = std::size_t{512} << 10;

/// Long values repeat further apart, and get longer pieces: a row then costs no more for its size.
std::size_t lz_piece_for(double count, double text_bytes);

/// Appends the frames of `size` bytes of text, which is given in pieces of `piece_size`.
class LzWriter {
 public:
  LzWriter(std::size_t size, std::size_t piece_size, const Attempt& attempt, Buffer& out);

  /// Buffer::kPadding readable bytes follow the piece.
  void append(std::string_view piece);

 private:
  void write_literals(std::string_view piece, std::span<const Copy> copies);
  void write_copies(std::span<const Copy> copies);
  void write_bytes(const Buffer& bytes);

  const Attempt& attempt_;
  Buffer& out_;
  std::size_t next_offset_;  // Where in `out_` the end of the next frame is noted.
  std::size_t frames_start_;
};

/// Borrows what an LzWriter wrote. A frame is checked whenever it is decoded, since a stream may be
/// trusted on the strength of an opening that left its frames alone.
class LzFrames {
 public:
  LzFrames(ByteReader& payload, std::size_t count, const DecodeOptions& options);

  /// Throws ErrorCode::corrupt unless the frame holds `size` bytes. Buffer::kPadding bytes past
  /// them may be overwritten.
  void decode(std::size_t frame, char* out, std::size_t size) const;

 private:
  std::uint32_t offset(std::size_t frame) const {
    return load<std::uint32_t>(offsets_.data() + frame * sizeof(std::uint32_t));
  }

  Bytes offsets_;
  Bytes frames_;
  DecodeOptions options_;
};

}  // namespace colstash::detail::strings
