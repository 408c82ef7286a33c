// What the encodings share that store the values' lengths, and then their text as a whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "serde/encodings/numbers/running_totals.h"
#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/range_decoder.h"

namespace colstash::detail::strings {

/// Begins a payload with the size of the text and a stream of lengths, in the attempt's slot 0.
void write_lengths(const Attempt& attempt, Buffer& out);

/// Reads what write_lengths() wrote, and leaves the text to a subclass.
class TextDecoder : public RangeDecoder {
 public:
  void read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) final;
  std::size_t least_text_size() final { return text_size_; }

 protected:
  TextDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options);

  std::size_t text_size() const { return text_size_; }
  std::string describe_lengths() const { return ends_.describe(); }

  /// `size` is not zero. Buffer::kPadding bytes past it may be overwritten.
  virtual void read_text(std::size_t from, std::size_t size, char* out) = 0;

 private:
  void load_window(std::size_t begin, std::size_t count);
  const std::uint32_t* offsets(std::size_t begin, std::size_t count);

  std::uint64_t text_size_;
  numbers::RunningTotals ends_;
  // The offsets of the values from window_begin_ to window_end_, both included.
  Buffer window_;
  std::size_t window_begin_ = 0;
  std::size_t window_end_ = 0;
};

inline std::size_t piece_count(std::size_t text_size, std::size_t piece_size) {
  return (text_size + piece_size - 1) / piece_size;
}

/// For text that is cut into pieces of one size, the last excepted, which decode independently.
class PieceDecoder : public TextDecoder {
 protected:
  PieceDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options,
               std::size_t piece_size)
      : TextDecoder(payload, count, options), piece_size_(piece_size), cached_(options.scratch) {}

  std::size_t pieces() const { return piece_count(text_size(), piece_size_); }
  std::size_t size_of(std::size_t piece) const {
    return std::min(piece_size_, text_size() - piece * piece_size_);
  }
  /// Decodes one piece, and keeps it until the next call.
  const char* cached(std::size_t piece);

  /// Buffer::kPadding bytes past the last piece may be overwritten.
  virtual void read_pieces(std::size_t first, std::size_t count, char* out) = 0;

 private:
  void read_text(std::size_t from, std::size_t size, char* out) final;

  std::size_t piece_size_;
  Buffer cached_;
  std::optional<std::size_t> cached_piece_;
};

}  // namespace colstash::detail::strings
