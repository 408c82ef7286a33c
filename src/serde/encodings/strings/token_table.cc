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

struct Lane {
  const char* text;
  const char* end;
  Token* out;
};

void step_side_by_side(const TokenTable::Matcher matcher, std::array<Lane, kLanes>& lanes) {
  while (true) {
    // No token of these steps can pass the end of its stretch.
    std::size_t steps = kStretch;
    for (const Lane& lane : lanes) {
      steps = std::min(steps, static_cast<std::size_t>(lane.end - lane.text) / kLongestToken);
    }
    if (steps == 0) {
      return;
    }
    for (; steps != 0; --steps) {
#pragma GCC unroll 4
      for (Lane& lane : lanes) {
        const std::size_t token = matcher.token_at(lane.text);
        *lane.out++ = static_cast<Token>(token);
        lane.text += matcher.length_of(token);
      }
    }
  }
}

void finish(const TokenTable& table, Lane& lane) {
  const TokenTable::Matcher matcher = table.matcher();
  while (lane.text != lane.end) {
    std::size_t token = matcher.token_at(lane.text);
    while (matcher.length_of(token) > static_cast<std::size_t>(lane.end - lane.text)) {
      token = table.pairs()[token - kByteTokens].left;
    }
    *lane.out++ = static_cast<Token>(token);
    lane.text += matcher.length_of(token);
  }
}

}  // namespace

TokenTable::TokenTable(std::size_t capacity, char separator, Reservation* scratch)
    : capacity_(capacity),
      shift_(static_cast<unsigned>(std::countl_zero(std::uint64_t{2 * capacity - 1}))),
      slots_(scratch),
      pairs_(scratch),
      fronts_(scratch),
      backs_(scratch),
      lengths_(scratch),
      ends_value_(scratch) {
  // The separator marks an empty slot: wherever it matches, it is the only token that does.
  const auto empty = static_cast<std::uint8_t>(separator);
  const std::size_t places = std::bit_ceil(2 * capacity) * kTiers;
  std::fill_n(slots_.extend<Token>(places), places, empty);
  pairs_.reserve((capacity - kByteTokens) * sizeof(TokenPair));
  auto* fronts = fronts_.extend<std::uint64_t>(capacity);
  for (std::size_t byte = 0; byte < kByteTokens; ++byte) {
    fronts[byte] = byte;
  }
  std::fill_n(backs_.extend<std::uint64_t>(capacity), kByteTokens, 0);
  std::fill_n(lengths_.extend<std::uint8_t>(capacity), kByteTokens, 1);
  std::fill_n(ends_value_.extend<bool>(capacity), kByteTokens, false);
  ends_value_.data<bool>()[empty] = true;
}

bool TokenTable::add(TokenPair pair) {
  auto* fronts = fronts_.data<std::uint64_t>();
  auto* backs = backs_.data<std::uint64_t>();
  const auto bytes_of = [&](Token token) { return TokenBytes{backs[token]} << 64 | fronts[token]; };
  const TokenBytes bytes = bytes_of(pair.left) | bytes_of(pair.right) << 8 * length_of(pair.left);
  const auto front = static_cast<std::uint64_t>(bytes);
  const auto back = static_cast<std::uint64_t>(bytes >> 64);
  const std::size_t length = length_of(pair.left) + length_of(pair.right);
  const auto tier = static_cast<std::size_t>(
      std::ranges::count_if(kTierStarts, [&](std::size_t start) { return start <= length; }) - 1);
  Token& place = slots_.data<Slot>()[hash(front, back, kTierStarts[tier]) >> shift_][tier];
  if (place >= kByteTokens) {
    return false;
  }
  place = static_cast<Token>(size());
  fronts[place] = front;
  backs[place] = back;
  lengths_.data<std::uint8_t>()[place] = static_cast<std::uint8_t>(length);
  ends_value_.data<bool>()[place] = ends_value(pair.right);
  pairs_.push(pair);
  return true;
}

void TokenTable::tokenize(const Lines& lines, Buffer& tokens) const {
  std::array<char, kLanes * kStretch + Buffer::kPadding> text;
  std::array<std::array<Token, kStretch>, kLanes> found;
  for (std::size_t from = 0; from < lines.size(); from += kLanes * kStretch) {
    const std::size_t size = std::min(kLanes * kStretch, lines.size() - from);
    lines.copy(from, size, text.data());
    std::fill_n(text.data() + size, kLongestToken, lines.separator());
    std::array<Lane, kLanes> lanes;
    for (std::size_t i = 0; i < kLanes; ++i) {
      lanes[i] = {&text[size * i / kLanes], &text[size * (i + 1) / kLanes], found[i].data()};
    }
    step_side_by_side(matcher(), lanes);
    for (std::size_t i = 0; i < kLanes; ++i) {
      finish(*this, lanes[i]);
      const auto count = static_cast<std::size_t>(lanes[i].out - found[i].data());
      tokens.append(found[i].data(), count * sizeof(Token));
    }
  }
}

}  // namespace colstash::detail::strings
