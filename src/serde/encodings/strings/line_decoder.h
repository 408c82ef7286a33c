// What the encodings share that store Lines, in pieces that decode independently.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/line_kernels.h"
#include "serde/encodings/strings/range_decoder.h"

namespace colstash::detail::strings {

/// An amount of Lines.
struct LineSpan {
  std::uint32_t ends = 0;   ///< Separators.
  std::uint32_t bytes = 0;  ///< All other bytes.

  bool operator==(const LineSpan&) const = default;
};

/// Begins a payload with what each piece holds, in the attempt's slots 0 and 1.
void write_pieces(std::span<const LineSpan> pieces, const Attempt& attempt, Buffer& out);

/// Reads what write_pieces() wrote, and leaves the pieces to a subclass.
class LineDecoder : public RangeDecoder {
 public:
  void read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) final;
  std::size_t least_text_size() final { return before(pieces_).bytes; }

 protected:
  LineDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options);

  std::size_t pieces() const { return pieces_; }
  LineSpan before(std::size_t piece) const { return totals_.data<LineSpan>()[piece]; }
  std::size_t piece_that_ends(std::size_t row) const;
  LineSpan span_of(std::size_t piece) const {
    return {before(piece + 1).ends - before(piece).ends,
            before(piece + 1).bytes - before(piece).bytes};
  }

  virtual void read_pieces(std::size_t first, std::size_t count, LineTarget target) = 0;

 private:
  void cache(std::size_t piece);
  /// In the text of the piece that it ends in, which is then cached.
  std::size_t end_of(std::size_t row, std::size_t piece);

  std::uint64_t pieces_;
  Buffer totals_;
  std::optional<std::size_t> cached_piece_;
  Buffer cached_text_;
  Buffer cached_ends_;
};

}  // namespace colstash::detail::strings
