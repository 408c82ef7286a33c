// How a table of tokens is stored, and how tokens turn back into text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "serde/encodings/numbers.h"
#include "serde/encodings/strings/line_decoder.h"
#include "serde/encodings/strings/token_table.h"

namespace colstash::detail::strings {

inline constexpr NumberType kTokenType{NumberType::Kind::unsigned_integer, sizeof(Token)};

/// Appends tokens as a stream of numbers. Coding them by how common they are would save a tenth of
/// their bytes, but make the text half again as slow to decode.
void write_codes(std::span<const Token> tokens, const Attempt& attempt, Buffer& out);

void write_token_table(std::span<const TokenPair> pairs, char separator, const Attempt& attempt,
                       Buffer& out);

class TokenExpander {
 public:
  /// Reads what write_token_table() wrote.
  TokenExpander(ByteReader& payload, const DecodeOptions& options);
  /// The same, or that of the last chunk if it had the same table.
  static std::shared_ptr<const TokenExpander> open(ByteReader& payload,
                                                   const DecodeOptions& options);

  /// Throws ErrorCode::corrupt if a code has no token.
  LineSpan span_of(std::span<const Token> codes) const;

  void expand(std::span<const Token> codes, LineTarget& target) const {
    expand_tokens(codes, texts(), target);
  }
  /// Appends whole values, as StringDecoder::read() does.
  void append(std::span<const Token> codes, std::uint32_t* ends, Buffer& bytes) const;

  TokenTexts texts() const {
    return {bytes_.data<char>() + kLongestToken, lengths_.data<std::uint8_t>(), endings_};
  }

 private:
  Buffer stored_;  // the table as it was read
  // By token. The bytes begin with those of one token more, so that the first has some before it.
  Buffer bytes_;
  Buffer lengths_;
  EndingCodes endings_{};
};

}  // namespace colstash::detail::strings
