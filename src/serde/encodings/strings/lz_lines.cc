// LZ over Lines: for short values with long repeats, such as the lines of a log, whose
// lengths would be a good part of what is stored.
#include <algorithm>

#include "serde/encodings/strings/line_decoder.h"
#include "serde/encodings/strings/line_kernels.h"
#include "serde/encodings/strings/lines.h"
#include "serde/encodings/strings/lz_frames.h"
#include "serde/encodings/strings/sample.h"

namespace colstash::detail::strings {
namespace {

constexpr const char* kMiscounted = "a piece of strings does not hold as many as it says";

class LzLinesDecoder final : public LineDecoder {
 public:
  LzLinesDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : LineDecoder(payload, count, options),
        separator_(payload.read<char>()),
        frames_(payload, pieces(), options),
        lines_(options.scratch) {
    for (std::size_t piece = 0; options.untrusted && piece < pieces(); ++piece) {
      require_sound(size_of(piece) <= kLzPiece, "a piece of strings is too long");
      require_sound(!options.check_frames ||
                        std::ranges::count(decode(piece), separator_) == span_of(piece).ends,
                    kMiscounted);
    }
  }

  std::string describe() const override { return std::string(kLzLines.name); }

 private:
  std::size_t size_of(std::size_t piece) const {
    return std::size_t{span_of(piece).bytes} + span_of(piece).ends;
  }

  std::string_view decode(std::size_t piece) {
    frames_.decode(piece, lines_.renew<char>(size_of(piece)), size_of(piece));
    return {lines_.data<char>(), lines_.size()};
  }

  void read_pieces(std::size_t first, std::size_t count, LineTarget target) override {
    for (std::size_t piece = first; piece < first + count; ++piece) {
      require_sound(split_lines(decode(piece), separator_, span_of(piece).ends, target),
                    kMiscounted);
    }
  }

  char separator_;
  LzFrames frames_;
  Buffer lines_;
};

std::optional<Estimate> estimate(Sample& sample) {
  return matching_cost(Id::lz_lines, sample.near(), sample.size());
}

Buffer measure_pieces(const Lines& lines, Reservation* scratch) {
  Buffer pieces(scratch);
  const auto measure = [&](std::size_t from, std::size_t size) {
    const std::size_t ends = lines.row_at(from + size) - lines.row_at(from);
    pieces.push(
        LineSpan{static_cast<std::uint32_t>(ends), static_cast<std::uint32_t>(size - ends)});
  };
  for_each_tile(lines.size(), measure, kLzPiece);
  return pieces;
}

bool encode(Attempt& attempt, Buffer& out) {
  const std::optional<Lines> lines = Lines::of(attempt.strings);
  if (!lines) {
    return false;
  }
  write_pieces(measure_pieces(*lines, attempt.scratch).view<LineSpan>(), attempt, out);
  out.push(lines->separator());
  LzWriter writer(lines->size(), kLzPiece, attempt, out);
  Buffer piece(attempt.scratch);
  for (std::size_t from = 0; from < lines->size(); from += kLzPiece) {
    const std::size_t size = std::min(kLzPiece, lines->size() - from);
    lines->copy(from, size, piece.renew<char>(size));
    writer.append({piece.data<char>(), size});
  }
  return true;
}

}  // namespace

const Encoding kLzLines{Id::lz_lines, "lz_lines", estimate, encode, open_as<LzLinesDecoder>};

}  // namespace colstash::detail::strings
