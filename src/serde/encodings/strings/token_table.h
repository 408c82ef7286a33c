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
  bool ends_value(std::size_t token) const { return ends_value_.data<bool>()[token]; }

  /// The table is not full, and the pair is no longer than kLongestToken. False if another token
  /// is where this one would go.
  bool add(TokenPair pair);

  /// A copy of the table's pointers, which a loop can keep in registers.
  class Matcher;
  Matcher matcher() const;

  /// Appends the tokens of `lines` to `tokens`.
  void tokenize(const Lines& lines, Buffer& tokens) const;

 private:
  // Tokens are in tiers by length, from each of these up to the next. A tier is hashed by that many
  // of a token's first bytes, and keeps one token for each hash.
  static constexpr std::array<std::size_t, 7> kTierStarts{2, 3, 4, 6, 8, 12, kLongestToken + 1};
  static constexpr std::size_t kTiers = kTierStarts.size() - 1;
  using Slot = std::array<Token, kTiers>;

  // The factors end in zero bytes, so that only the first `length` bytes count.
  static std::uint64_t hash(std::uint64_t front, std::uint64_t back, std::size_t length) {
    constexpr std::uint64_t kFactor = 0x9E3779B97F4A7C15;
    constexpr std::uint64_t kBackFactor = 0xBF58476D1CE4E5B9;
    return length <= kWord ? front * (kFactor << 8 * (kWord - length))
                           : front * kFactor + back * (kBackFactor << 8 * (2 * kWord - length));
  }

  std::size_t capacity_;
  unsigned shift_;  // From a hash to a slot.
  Buffer slots_;
  Buffer pairs_;
  // By token. The words are apart since most tokens need only the first.
  Buffer fronts_;
  Buffer backs_;
  Buffer lengths_;
  Buffer ends_value_;
};

class TokenTable::Matcher {
 public:
  explicit Matcher(const TokenTable& table)
      : slots_(table.slots_.data<Slot>()),
        fronts_(table.fronts_.data<std::uint64_t>()),
        backs_(table.backs_.data<std::uint64_t>()),
        lengths_(table.lengths_.data<std::uint8_t>()),
        shift_(table.shift_) {}

  /// Reads kLongestToken bytes.
  [[gnu::always_inline]] std::size_t token_at(const char* text) const {
    const auto front = load<std::uint64_t>(text);
    const auto back = load<std::uint64_t>(text + kWord);
    return longest<0>(front, back, front & 0xFF);
  }
  std::size_t length_of(std::size_t token) const { return lengths_[token]; }

 private:
  template <std::size_t kTier>
  [[gnu::always_inline]] std::size_t longest(std::uint64_t front, std::uint64_t back,
                                             std::size_t shorter) const {
    if constexpr (kTier == kTiers) {
      return shorter;
    } else {
      constexpr std::size_t kShortest = kTierStarts[kTier];
      // Compilers would otherwise choose with a branch, which is mispredicted half the time.
      const std::size_t token = opaque(slots_[hash(front, back, kShortest) >> shift_][kTier]);
      std::uint64_t difference = 0;
      if constexpr (kShortest >= kWord) {
        difference =
            (front ^ fronts_[token]) | ((back ^ backs_[token]) & word_mask(lengths_[token], 1));
      } else if constexpr (kShortest + 1 == kTierStarts[kTier + 1]) {
        difference = (front & ((std::uint64_t{1} << 8 * kShortest) - 1)) ^ fronts_[token];
      } else {
        difference = (front ^ fronts_[token]) & word_mask(lengths_[token]);
      }
      return longest<kTier + 1>(front, back, opaque(opaque(difference) == 0 ? token : shorter));
    }
  }

  const Slot* slots_;
  const std::uint64_t* fronts_;
  const std::uint64_t* backs_;
  const std::uint8_t* lengths_;
  unsigned shift_;
};

inline TokenTable::Matcher TokenTable::matcher() const {
  return Matcher(*this);
}

}  // namespace colstash::detail::strings
