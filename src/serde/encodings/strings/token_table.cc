#include "serde/encodings/strings/token_table.h"

#include <algorithm>
#include <bit>

namespace colstash::detail::strings {
namespace {

// The bytes of a token, the first lowest, and then zeros.
__extension__ using TokenBytes = unsigned __int128;

// Each step waits for the length found by the one before, so stretches are coded side by side.
constexpr std::size_t kLanes = 4;
constexpr std::size_t kStretch = 2048;

using Places = std::array<const char*, kLanes>;
using Found = std::array<std::array<Token, kStretch>, kLanes>;

// Moves `texts` on until one is near its end, and returns how many tokens each has given.
std::size_t step_side_by_side(const TokenTable::Matcher matcher, Places& texts, const Places& ends,
                              Found& found) {
  for (std::size_t done = 0;;) {
    // No token of these steps can pass the end of its stretch.
    std::size_t steps = kStretch;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      steps = std::min(steps, static_cast<std::size_t>(ends[lane] - texts[lane]) / kLongestToken);
    }
    if (steps == 0) {
      return done;
    }
    for (const std::size_t end = done + steps; done < end; ++done) {
#pragma GCC unroll 4
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        const std::size_t token = matcher.token_at(texts[lane]);
        found[lane][done] = static_cast<Token>(token);
        texts[lane] += matcher.length_of(token);
      }
    }
  }
}

Token* finish(const TokenTable& table, const char* text, const char* end, Token* out) {
  const TokenTable::Matcher matcher = table.matcher();
  while (text != end) {
    std::size_t token = matcher.token_at(text);
    while (matcher.length_of(token) > static_cast<std::size_t>(end - text)) {
      token = table.pairs()[token - kByteTokens].left;
    }
    *out++ = static_cast<Token>(token);
    text += matcher.length_of(token);
  }
  return out;
}

}  // namespace

TokenTable::TokenTable(std::size_t capacity, char separator, Reservation* scratch)
    : capacity_(capacity),
      shift_(static_cast<unsigned>(
          std::countl_zero(std::uint64_t{kSlotsPerToken / 2 * capacity - 1}))),
      slots_(scratch),
      pairs_(scratch),
      heads_(scratch),
      backs_(scratch),
      lengths_(scratch) {
  // The separator marks an empty slot: wherever it matches, it is the only token that does.
  const std::size_t places = std::bit_ceil(kSlotsPerToken * capacity);
  std::fill_n(slots_.extend<Token>(places), places, static_cast<std::uint8_t>(separator));
  pairs_.reserve((capacity - kByteTokens) * sizeof(TokenPair));
  auto* heads = heads_.extend<Head>(capacity);
  for (std::size_t byte = 0; byte < kByteTokens; ++byte) {
    heads[byte] = {byte, word_mask(1)};
  }
  std::fill_n(backs_.extend<std::uint64_t>(capacity), kByteTokens, 0);
  std::fill_n(lengths_.extend<std::uint8_t>(capacity), kByteTokens, 1);
}

bool TokenTable::add(TokenPair pair) {
  auto* heads = heads_.data<Head>();
  auto* backs = backs_.data<std::uint64_t>();
  const auto bytes_of = [&](Token token) {
    return TokenBytes{backs[token]} << 64 | heads[token].front;
  };
  const TokenBytes bytes = bytes_of(pair.left) | bytes_of(pair.right) << 8 * length_of(pair.left);
  const auto front = static_cast<std::uint64_t>(bytes);
  const auto back = static_cast<std::uint64_t>(bytes >> 64);
  const std::size_t length = length_of(pair.left) + length_of(pair.right);
  const auto tier = static_cast<std::size_t>(
      std::ranges::count_if(kTierStarts, [&](std::size_t start) { return start <= length; }) - 1);
  Token& place = slots_.data<Token>()[slot_of(front, back, kTierStarts[tier], shift_)];
  if (place >= kByteTokens) {
    return false;
  }
  place = static_cast<Token>(size());
  heads[place] = {front, word_mask(length, length < kWord ? 0 : 1)};
  backs[place] = back;
  lengths_.data<std::uint8_t>()[place] = static_cast<std::uint8_t>(length);
  pairs_.push(pair);
  return true;
}

void TokenTable::tokenize(const Lines& lines, Buffer& tokens) const {
  std::array<char, kLanes * kStretch + Buffer::kPadding> text;
  Found found;
  for (std::size_t from = 0; from < lines.size(); from += kLanes * kStretch) {
    const std::size_t size = std::min(kLanes * kStretch, lines.size() - from);
    lines.copy(from, size, text.data());
    std::fill_n(text.data() + size, kLongestToken, lines.separator());
    Places texts;
    Places ends;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      texts[lane] = &text[size * lane / kLanes];
      ends[lane] = &text[size * (lane + 1) / kLanes];
    }
    const std::size_t done = step_side_by_side(matcher(), texts, ends, found);
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      Token* first = found[lane].data();
      const Token* last = finish(*this, texts[lane], ends[lane], first + done);
      tokens.append(first, static_cast<std::size_t>(last - first) * sizeof(Token));
    }
  }
}

}  // namespace colstash::detail::strings
