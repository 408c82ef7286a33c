// How a table of tokens is stored, and how its codes turn back into text. A token's code is its
// place in order of use, roughly, so that small codes are common and unused tokens take no bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "serde/encodings/numbers.h"
#include "serde/encodings/strings/line_decoder.h"
#include "serde/encodings/strings/token_table.h"

namespace colstash::detail::strings {

inline constexpr NumberType kTokenType{NumberType::Kind::unsigned_integer, sizeof(Token)};

/// Appends a stream of numbers that have no pattern, except that the small ones may be commoner.
void write_codes(const Numbers& codes, const Attempt& attempt, Buffer& out);

/// Appends a table, and replaces each of `tokens` with its code.
void write_token_table(std::span<const TokenPair> pairs, char separator, std::span<Token> tokens,
                       const Attempt& attempt, Buffer& out);

class TokenExpander {
 public:
  /// Reads what write_token_table() wrote.
  TokenExpander(ByteReader& payload, const DecodeOptions& options);

  /// Throws ErrorCode::corrupt if a code has no token.
  LineSpan span_of(std::span<const Token> codes) const;

  void expand(std::span<const Token> codes, LineTarget& target) const {
    expand_tokens(codes, bytes_.data<char>() + kLongestToken, steps_.data<std::uint8_t>(), target);
  }

 private:
  // By code. The bytes begin with those of one token more, so that the first has some before it.
  Buffer bytes_;
  Buffer steps_;
};

}  // namespace colstash::detail::strings
