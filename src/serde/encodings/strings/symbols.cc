#include "serde/encodings/strings/symbols.h"

#include <algorithm>
#include <cstring>

namespace colstash::detail::strings {
namespace {

constexpr std::size_t kRow = 256;

// One piece being coded. At worst each of its bytes is escaped.
struct Lane {
  std::size_t done = 0;
  char* out;
};
using PieceCodes = std::array<char, 2 * kSymbolPiece>;

[[gnu::always_inline]] inline void step(const SymbolMatcher& matcher, const char* piece,
                                        Lane& lane) {
  const auto word = load<std::uint64_t>(piece + lane.done);
  const std::size_t code = matcher.code_for(word);
  lane.done += matcher.length_of(code);
  lane.out[0] = static_cast<char>(code);
  lane.out[1] = static_cast<char>(word);
  lane.out += (code + kRow + 1) >> 8;  // Two bytes for kEscape, otherwise one.
}

void finish_piece(const SymbolMatcher& matcher, std::string_view piece, Lane lane,
                  const PieceCodes& codes, StringList& pieces) {
  while (lane.done < piece.size()) {
    step(matcher, piece.data(), lane);
  }
  pieces.push({codes.data(), lane.out});
}

// Each step waits for the length found by the one before, so four pieces are coded side by side.
constexpr std::size_t kLanes = 4;

void encode_side_by_side(const SymbolMatcher& matcher, const char* text, StringList& pieces) {
  std::array<PieceCodes, kLanes> codes;
  Lane first{.out = codes[0].data()};
  Lane second{.out = codes[1].data()};
  Lane third{.out = codes[2].data()};
  Lane fourth{.out = codes[3].data()};
  while ((first.done | second.done | third.done | fourth.done) < kSymbolPiece) {
    step(matcher, text, first);
    step(matcher, text + kSymbolPiece, second);
    step(matcher, text + 2 * kSymbolPiece, third);
    step(matcher, text + 3 * kSymbolPiece, fourth);
  }
  const std::array lanes{first, second, third, fourth};
  for (std::size_t i = 0; i < kLanes; ++i) {
    finish_piece(matcher, {text + i * kSymbolPiece, kSymbolPiece}, lanes[i], codes[i], pieces);
  }
}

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
    escaped = (code + 1) & kRow;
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

}  // namespace

void SymbolMatcher::clear() {
  count_ = 0;
  words_[kEscape] = 1;
  masks_[kEscape] = 0;
  lengths_[kEscape] = 1;
  long_codes_.fill(kEscape);
  add({kEscape, 1});
}

bool SymbolMatcher::add(Symbol symbol) {
  if (count_ == kMaxSymbols) {
    return false;
  }
  if (symbol.length >= 3) {
    std::uint8_t& code = long_codes_[slot(symbol.word)];
    if (code != kEscape) {
      return false;
    }
    code = static_cast<std::uint8_t>(count_);
  } else if (count_ > 0 && symbol == symbols_.front()) {
    return false;
  }
  words_[count_] = symbol.word;
  masks_[count_] = word_mask(symbol.length);
  lengths_[count_] = symbol.length;
  symbols_[count_++] = symbol;
  return true;
}

void SymbolMatcher::finish() {
  // Bytes that begin no short symbol share row 0, which keeps the rows few enough to stay in cache.
  std::array<std::uint8_t, kRow> row_of{};
  std::size_t row_count = 1;
  for (const Symbol symbol : symbols()) {
    if (symbol.length <= 2 && row_of[symbol.word & 0xFF] == 0) {
      row_of[symbol.word & 0xFF] = static_cast<std::uint8_t>(row_count++);
    }
  }
  auto* rows = row_bytes_.renew<std::uint8_t>(row_count * kRow);
  std::memset(rows, kEscape, row_count * kRow);
  for (const std::size_t length : {1, 2}) {
    for (std::size_t code = 0; code < count_; ++code) {
      if (lengths_[code] == length) {
        std::uint8_t* place = rows + row_of[words_[code] & 0xFF] * kRow + (words_[code] >> 8);
        std::memset(place, static_cast<int>(code), length == 1 ? kRow : 1);
      }
    }
  }
  for (std::size_t byte = 0; byte < kRow; ++byte) {
    rows_[byte] = rows + row_of[byte] * kRow;
  }
}

void SymbolMatcher::encode(std::string_view text, StringList& pieces) const {
  for (; text.size() >= kLanes * kSymbolPiece + kWord; text.remove_prefix(kLanes * kSymbolPiece)) {
    encode_side_by_side(*this, text.data(), pieces);
  }
  // The rest is copied, so that the codes do not depend on what the padding happens to hold.
  for (std::size_t from = 0; from < text.size(); from += kSymbolPiece) {
    std::array<char, kSymbolPiece + kWord> piece{};
    const std::size_t size = std::min(text.copy(piece.data(), piece.size(), from), kSymbolPiece);
    PieceCodes codes;
    finish_piece(*this, {piece.data(), size}, {.out = codes.data()}, codes, pieces);
  }
}

void write_symbols(std::span<const Symbol> symbols, Buffer& out) {
  out.push(static_cast<std::uint8_t>(symbols.size()));
  // Two lengths share a byte.
  for (std::size_t code = 0; code < symbols.size(); code += 2) {
    const unsigned next = code + 1 < symbols.size() ? symbols[code + 1].length : 0;
    out.push(static_cast<std::uint8_t>(symbols[code].length | next << 4));
  }
  for (const Symbol& symbol : symbols) {
    out.append(&symbol.word, symbol.length);
  }
}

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
  for (std::size_t byte = 0; byte < kRow; ++byte) {
    words_[kRow + byte] = byte;
    lengths_[kRow + byte] = 1;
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

}  // namespace colstash::detail::strings
