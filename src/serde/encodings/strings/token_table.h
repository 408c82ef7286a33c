// A table of up to 4,096 tokens of up to 16 bytes, after OnPair (Gargiulo and Venturini, arXiv
// 2508.02280): the first 256 are the bytes, and each later one joins two that come before it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "serde/encodings/strings/line_kernels.h"
#include "serde/encodings/strings/lines.h"
#include "serde/encodings/strings/words.h"

namespace colstash::detail::strings {

using Token = std::uint16_t;

inline constexpr std::size_t kByteTokens = 256;
inline constexpr std::size_t kMaxTokens = 4096;

struct TokenPair {
  Token left;
  Token right;
};

/// Finds a long token at a place in a text, without a branch. A separator only ever ends a token.
class TokenTable {
 public:
  /// Starts with the bytes, and has room for `capacity` tokens in all.
  TokenTable(std::size_t capacity, char separator, Reservation* scratch);

  std::size_t size() const { return kByteTokens + pairs().size(); }
  std::size_t capacity() const { return capacity_; }
  std::span<const TokenPair> pairs() const { return pairs_.view<TokenPair>(); }

  /// With any separator.
  std::size_t length_of(std::size_t token) const { return lengths_.data<std::uint8_t>()[token]; }

  /// The table is not full, and the pair is no longer than kLongestToken. False if another token
  /// is where this one would go.
  bool add(TokenPair pair);

  /// A copy of the table's pointers, which a loop can keep in registers.
  class Matcher;
  Matcher matcher() const;

  /// Appends the tokens of `lines` to `tokens`.
  void tokenize(const Lines& lines, Buffer& tokens) const;

 private:
  // Tokens are in tiers by length, from each of these up to the next. A token is hashed by as many
  // of its first bytes as its tier starts at, and each slot keeps one token.
  static constexpr std::array<std::size_t, 7> kTierStarts{2, 3, 4, 6, 8, 12, kLongestToken + 1};
  static constexpr std::size_t kTiers = kTierStarts.size() - 1;
  static constexpr std::size_t kSlotsPerToken = 16;

  // All that most tokens need.
  struct Head {
    std::uint64_t front;  // The first word.
    std::uint64_t mask;   // The token's bytes in that, or if it is full in the second.
  };

  // Tokens that fill their first word are compared differently, and have the odd slots.
  static std::size_t slot_of(std::uint64_t front, std::uint64_t back, std::size_t length,
                             unsigned shift) {
    constexpr std::uint64_t kFactor = 0x9E3779B97F4A7C15;
    constexpr std::uint64_t kBackFactor = 0xBF58476D1CE4E5B9;
    // The low bytes of a product depend only on the low bytes of its factors.
    const std::uint64_t product = opaque(front * kFactor);
    const std::uint64_t hash = length <= kWord
                                   ? product << 8 * (kWord - length)
                                   : product + back * (kBackFactor << 8 * (2 * kWord - length));
    return 2 * (hash >> shift) + (length < kWord ? 0 : 1);
  }

  std::size_t capacity_;
  unsigned shift_;  // From a hash to a pair of slots.
  Buffer slots_;
  Buffer pairs_;
  // By token.
  Buffer heads_;
  Buffer backs_;
  Buffer lengths_;
};

class TokenTable::Matcher {
 public:
  explicit Matcher(const TokenTable& table)
      : slots_(table.slots_.data<Token>()),
        heads_(table.heads_.data<Head>()),
        backs_(table.backs_.data<std::uint64_t>()),
        lengths_(table.lengths_.data<std::uint8_t>()),
        shift_(table.shift_) {}

  /// Reads kLongestToken bytes.
  [[gnu::always_inline]] std::size_t token_at(const char* text) const {
    const auto front = load<std::uint64_t>(text);
    const auto back = load<std::uint64_t>(text + kWord);
    // Compilers would otherwise choose with a branch, which is mispredicted half the time.
    std::size_t longest = opaque(front & 0xFF);
#pragma GCC unroll 8
    for (std::size_t tier = 0; tier < kTiers; ++tier) {
      const std::size_t length = kTierStarts[tier];
      const std::size_t token = opaque(slots_[slot_of(front, back, length, shift_)]);
      const Head& head = heads_[token];
      const std::uint64_t difference =
          length < kWord ? (front ^ head.front) & head.mask
                         : (front ^ head.front) | ((back ^ backs_[token]) & head.mask);
      longest = opaque(difference == 0 ? token : longest);
    }
    return longest;
  }
  std::size_t length_of(std::size_t token) const { return lengths_[token]; }

 private:
  const Token* slots_;
  const Head* heads_;
  const std::uint64_t* backs_;
  const std::uint8_t* lengths_;
  unsigned shift_;
};

inline TokenTable::Matcher TokenTable::matcher() const {
  return Matcher(*this);
}

}  // namespace colstash::detail::strings
