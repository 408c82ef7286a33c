// LZ4: for text with long repeats, and for values too large for anything else.
#include <lz4.h>

#include "serde/encodings/strings/lz4_block.h"
#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/text_decoder.h"

namespace colstash::detail::strings {
namespace {

// LZ4 looks no further back than this, so longer pieces would gain little.
constexpr std::size_t kPieceSize = std::size_t{64} << 10;

class Lz4Decoder final : public PieceDecoder {
 public:
  Lz4Decoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : PieceDecoder(payload, count, options, kPieceSize),
        offsets_(payload.take((pieces() + 1) * sizeof(std::uint32_t))),
        blocks_(payload.take(offset(pieces()))) {
    if (options.untrusted) {
      for (std::size_t piece = 0; piece < pieces(); ++piece) {
        require_sound(offset(piece) < offset(piece + 1) && offset(piece + 1) <= blocks_.size() &&
                          offset(piece + 1) - offset(piece) <= LZ4_COMPRESSBOUND(kPieceSize),
                      "the offsets of LZ4 blocks are out of order or range");
        cached(piece);
      }
    }
  }

  std::string describe() const override { return message(kLz4.name, "(", describe_lengths(), ")"); }

 private:
  std::uint32_t offset(std::size_t piece) const {
    return load<std::uint32_t>(offsets_.data() + piece * sizeof(std::uint32_t));
  }

  void read_pieces(std::size_t first, std::size_t count, char* out) override {
    for (std::size_t piece = first; piece < first + count; ++piece) {
      const auto* block = reinterpret_cast<const char*>(blocks_.data()) + offset(piece);
      const auto block_size = static_cast<int>(offset(piece + 1) - offset(piece));
      const auto size = static_cast<int>(size_of(piece));
      require_sound(LZ4_decompress_safe(block, out, block_size, size) == size,
                    "an LZ4 block does not decode to its size");
      out += size;
    }
  }

  Bytes offsets_;
  Bytes blocks_;
};

std::optional<Estimate> estimate(Sample& sample) {
  return matching_cost(Id::lz4, sample.near(), sample.size());
}

bool encode(Attempt& attempt, Buffer& out) {
  const std::string_view text = text_of(attempt.strings);
  const std::size_t pieces = piece_count(text.size(), kPieceSize);
  write_lengths(attempt, out);
  const std::size_t offsets = out.size();
  store(out.extend<std::uint32_t>(pieces + 1), std::uint32_t{0});
  const std::size_t blocks = out.size();
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    append_lz4_block(text.substr(piece * kPieceSize, kPieceSize), out);
    store(out.data() + offsets + (piece + 1) * sizeof(std::uint32_t),
          static_cast<std::uint32_t>(out.size() - blocks));
  }
  return true;
}

}  // namespace

const Encoding kLz4{Id::lz4, "lz4", estimate, encode, open_as<Lz4Decoder>};

}  // namespace colstash::detail::strings
