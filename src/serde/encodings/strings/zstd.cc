// Zstandard: for text with long repeats, where its smaller size pays for decoding slower than LZ4.
#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/text_decoder.h"
#include "serde/encodings/strings/zstd_frames.h"

namespace colstash::detail::strings {
namespace {

std::size_t read_piece_size(ByteReader& payload) {
  const std::uint64_t size = payload.varint();
  require_sound(size >= kZstdPiece && size <= kLongestZstdPiece,
                "the pieces of a text are too short or too long");
  return size;
}

class ZstdDecoder final : public PieceDecoder {
 public:
  ZstdDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : PieceDecoder(payload, count, options, read_piece_size(payload)),
        frames_(payload, pieces()) {
    for (std::size_t piece = 0; options.untrusted && options.check_frames && piece < pieces();
         ++piece) {
      cached(piece);
    }
  }

  std::string describe() const override {
    return message(kZstd.name, "(", describe_lengths(), ")");
  }

 private:
  void read_pieces(std::size_t first, std::size_t count, char* out) override {
    for (std::size_t piece = first; piece < first + count; ++piece) {
      frames_.decode(piece, out, size_of(piece));
      out += size_of(piece);
    }
  }

  ZstdFrames frames_;
};

std::optional<Estimate> estimate(Sample& sample) {
  return matching_cost(Id::zstd, sample.near(), sample.size());
}

bool encode(Attempt& attempt, Buffer& out) {
  const std::string_view text = text_of(attempt.strings);
  const std::size_t piece =
      zstd_piece_for(static_cast<double>(attempt.strings.count), static_cast<double>(text.size()));
  write_varint(out, piece);
  write_lengths(attempt, out);
  ZstdWriter writer(text.size(), piece, attempt.scratch, out);
  for (std::size_t from = 0; from < text.size(); from += piece) {
    writer.append(text.substr(from, piece));
  }
  return true;
}

}  // namespace

const Encoding kZstd{Id::zstd, "zstd", estimate, encode, open_as<ZstdDecoder>};

}  // namespace colstash::detail::strings
