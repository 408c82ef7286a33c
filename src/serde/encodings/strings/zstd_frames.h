// Pieces of text as Zstandard frames. No state outlives a stream's encoding, or a frame's decoding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "serde/encodings/bytes.h"

struct ZSTD_CCtx_s;

namespace colstash::detail::strings {

/// Zstandard's own block size. Half of it would make text about 5% larger, and a row half as dear.
inline constexpr std::size_t kZstdPiece = std::size_t{128} << 10;
inline constexpr std::size_t kLongestZstdPiece = std::size_t{1} << 20;

/// Long values repeat further apart, and get longer pieces: a row then costs no more for its size.
std::size_t zstd_piece_for(double count, double text_bytes);

/// Appends the frames of `size` bytes of text, which is given in pieces of `piece_size`.
class ZstdWriter {
 public:
  ZstdWriter(std::size_t size, std::size_t piece_size, Reservation* scratch, Buffer& out);

  void append(std::string_view piece);

 private:
  struct Free {
    void operator()(ZSTD_CCtx_s* context) const;
  };

  void create_context();

  std::size_t longest_piece_;
  Reservation* scratch_;
  Buffer& out_;
  std::size_t next_offset_;  // Where in `out_` the end of the next frame is noted.
  std::size_t frames_start_;
  std::unique_ptr<ZSTD_CCtx_s, Free> context_;
};

/// Borrows what a ZstdWriter wrote.
class ZstdFrames {
 public:
  ZstdFrames(ByteReader& payload, std::size_t count);

  /// Throws ErrorCode::corrupt unless the frame holds `size` bytes.
  void decode(std::size_t frame, char* out, std::size_t size) const;

 private:
  std::uint32_t offset(std::size_t frame) const {
    return load<std::uint32_t>(offsets_.data() + frame * sizeof(std::uint32_t));
  }

  Bytes offsets_;
  Bytes frames_;
};

}  // namespace colstash::detail::strings
