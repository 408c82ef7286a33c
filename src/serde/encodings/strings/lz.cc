// LZ: text with long repeats, as copies of what came before.
#include "serde/encodings/strings/lz_frames.h"
#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/text_decoder.h"

namespace colstash::detail::strings {
namespace {

std::size_t read_piece_size(ByteReader& payload) {
  const std::uint64_t size = payload.varint();
  require_sound(size >= kLzPiece && size <= kLongestLzPiece,
                "the pieces of a text are too short or too long");
  return size;
}

class LzDecoder final : public PieceDecoder {
 public:
  LzDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : PieceDecoder(payload, count, options, read_piece_size(payload)),
        frames_(payload, pieces(), options) {
    for (std::size_t piece = 0; options.untrusted && options.check_frames && piece < pieces();
         ++piece) {
      cached(piece);
    }
  }

  std::string describe() const override { return message(kLz.name, "(", describe_lengths(), ")"); }

 private:
  void read_pieces(std::size_t first, std::size_t count, char* out) override {
    for (std::size_t piece = first; piece < first + count; ++piece) {
      frames_.decode(piece, out, size_of(piece));
      out += size_of(piece);
    }
  }

  LzFrames frames_;
};

std::optional<Estimate> estimate(Sample& sample) {
  return matching_cost(Id::lz, sample.near(), sample.size());
}

bool encode(Attempt& attempt, Buffer& out) {
  const std::string_view text = text_of(attempt.strings);
  const std::size_t piece =
      lz_piece_for(static_cast<double>(attempt.strings.count), static_cast<double>(text.size()));
  write_varint(out, piece);
  write_lengths(attempt, out);
  LzWriter writer(text.size(), piece, attempt, out);
  for (std::size_t from = 0; from < text.size(); from += piece) {
    writer.append(text.substr(from, piece));
  }
  return true;
}

}  // namespace

const Encoding kLz{Id::lz, "lz", estimate, encode, open_as<LzDecoder>};

}  // namespace colstash::detail::strings
