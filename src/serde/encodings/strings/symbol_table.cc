// Symbol table: one-byte codes for up to 255 short strings, after FSST (Boncz, Neumann and Leis,
// VLDB 2020). Version 1 of the format used it. It is only read: tokens are smaller, and no slower.
#include <array>

#include "serde/encodings/strings/text_decoder.h"
#include "serde/encodings/strings/words.h"

namespace colstash::detail::strings {
namespace {

// Text is coded in pieces of this size. The last symbol of a piece may reach past its end.
constexpr std::size_t kSymbolPiece = 1024;

// Pieces whose codes are read at a time.
constexpr std::size_t kBatch = 16;

// The byte after the last of these codes is escaped: it stands for itself.
constexpr std::size_t kCodes = 256;

bool has_escape(std::uint64_t codes) {
  constexpr std::uint64_t kOnes = 0x0101'0101'0101'0101;
  return ((~codes - kOnes) & codes & kOnes << 7) != 0;
}

// Calls `visit` with each code, plus 256 if it follows an escape. Loads are what limits the speed,
// so codes are loaded eight at a time.
template <class Visit>
void for_each_code(std::string_view codes, Visit visit) {
  std::size_t escaped = 0;
  const auto visit_any = [&](std::size_t code) {
    visit(escaped + code);
    escaped = (code + 1) & kCodes;
  };
  for (; codes.size() >= kWord; codes.remove_prefix(kWord)) {
    const auto group = load<std::uint64_t>(codes.data());
    if (escaped == 0 && !has_escape(group)) [[likely]] {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kWord; ++i) {
        visit(group >> 8 * i & 0xFF);
      }
    } else {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kWord; ++i) {
        visit_any(group >> 8 * i & 0xFF);
      }
    }
  }
  for (const char code : codes) {
    visit_any(static_cast<std::uint8_t>(code));
  }
}

// Turns codes back into text. Codes that have no symbol stand for nothing.
class SymbolExpander {
 public:
  explicit SymbolExpander(ByteReader& payload);

  // May overwrite eight bytes past the text.
  void expand(std::string_view codes, char* out) const;
  std::size_t expanded_size(std::string_view codes) const;

 private:
  // By code, plus 256 after an escape.
  std::array<std::uint64_t, 512> words_{};
  std::array<std::uint8_t, 512> lengths_{};
};

SymbolExpander::SymbolExpander(ByteReader& payload) {
  const std::size_t count = payload.read<std::uint8_t>();
  const Bytes lengths = payload.take((count + 1) / 2);
  for (std::size_t code = 0; code < count; ++code) {
    const std::size_t length =
        std::to_integer<std::size_t>(lengths[code / 2]) >> code % 2 * 4 & 0xF;
    require_sound(length >= 1 && length <= kWord, "a symbol is empty or longer than 8 bytes");
    words_[code] = masked_word(reinterpret_cast<const char*>(payload.take(length).data()), length);
    lengths_[code] = static_cast<std::uint8_t>(length);
  }
  for (std::size_t byte = 0; byte < kCodes; ++byte) {
    words_[kCodes + byte] = byte;
    lengths_[kCodes + byte] = 1;
  }
}

void SymbolExpander::expand(std::string_view codes, char* out) const {
  for_each_code(codes, [&](std::size_t index) {
    const std::size_t length = lengths_[index];
    store(out, words_[index]);
    out += length;
  });
}

std::size_t SymbolExpander::expanded_size(std::string_view codes) const {
  std::size_t size = 0;
  for_each_code(codes, [&](std::size_t index) { size += lengths_[index]; });
  return size;
}

class SymbolTableDecoder final : public PieceDecoder {
 public:
  SymbolTableDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : PieceDecoder(payload, count, options, kSymbolPiece),
        expander_(payload),
        batch_(options.scratch) {
    DecodeOptions for_codes = options;
    for_codes.max_bytes = 2 * text_size();
    codes_ = open_strings(payload, pieces(), for_codes);
    if (options.untrusted) {
      for_each_piece(0, pieces(), [&](std::size_t piece, std::string_view codes) {
        require_sound(expander_.expanded_size(codes) - size_of(piece) < kWord,
                      "the symbols of a piece do not add up to its size");
      });
    }
  }

  std::string describe() const override {
    return message(kSymbolTable.name, "(", describe_lengths(), ", ", codes_->describe(), ")");
  }

 private:
  template <class Visit>
  void for_each_piece(std::size_t first, std::size_t count, Visit visit) {
    const auto visit_batch = [&](std::size_t done, std::size_t size) {
      const Strings batch = batch_.read(*codes_, first + done, size);
      for (std::size_t i = 0; i < size; ++i) {
        visit(first + done + i, batch[i]);
      }
    };
    for_each_tile(count, visit_batch, kBatch);
  }

  void read_pieces(std::size_t first, std::size_t count, char* out) override {
    for_each_piece(first, count, [&](std::size_t piece, std::string_view codes) {
      expander_.expand(codes, out + (piece - first) * kSymbolPiece);
    });
  }

  SymbolExpander expander_;
  std::unique_ptr<StringDecoder> codes_;
  StringList batch_;
};

}  // namespace

const Encoding kSymbolTable{Id::symbol_table, "symbol_table", nullptr, nullptr,
                            open_as<SymbolTableDecoder>};

}  // namespace colstash::detail::strings
