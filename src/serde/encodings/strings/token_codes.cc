#include "serde/encodings/strings/token_codes.h"

#include <algorithm>
#include <cstring>

#include "serde/encodings/numbers/chooser.h"

namespace colstash::detail::strings {
namespace {

using Text [[gnu::vector_size(kLongestToken)]] = std::uint8_t;

// Reads the `length` bytes before `right`, and discards them.
Text joined(const Text& left, std::size_t length, const Text* right) {
  const auto moved = load<Text>(reinterpret_cast<const char*>(right) - length);
  return moved ^ ((moved ^ left) & load<Text>(kOnesThenZeros.data() + kMaskedBytes - length));
}

void write_in(numbers::Id encoding, const Numbers& tokens, const Attempt& attempt, Buffer& out) {
  numbers::write_best(numbers::Input{tokens},
                      {.scratch = attempt.scratch,
                       .depth = attempt.inner_depth,
                       .allowed = numbers::set_of(encoding),
                       .used = attempt.used},
                      out);
}

}  // namespace

void write_codes(std::span<const Token> tokens, const Attempt& attempt, Buffer& out) {
  write_in(numbers::Id::bit_packed, {kTokenType, tokens.data(), tokens.size()}, attempt, out);
}

void write_token_table(std::span<const TokenPair> pairs, char separator, const Attempt& attempt,
                       Buffer& out) {
  out.push(separator);
  write_varint(out, pairs.size());
  if (!pairs.empty()) {
    // Most pairs are of early tokens.
    write_in(numbers::Id::bins, {kTokenType, pairs.data(), 2 * pairs.size()}, attempt, out);
  }
}

TokenExpander::TokenExpander(ByteReader& payload, const DecodeOptions& options)
    : stored_(options.scratch), bytes_(options.scratch), steps_(options.scratch) {
  const Bytes start = payload.rest();
  const auto separator = payload.read<std::uint8_t>();
  const std::uint64_t pair_count = payload.varint();
  require_sound(pair_count <= kMaxTokens - kByteTokens, "a table has too many tokens");
  Buffer pairs(options.scratch);
  if (pair_count != 0) {
    open_numbers(payload, kTokenType, 2 * pair_count, options)
        ->read(0, 2 * pair_count, pairs.extend<TokenPair>(pair_count));
  }
  stored_.append(start.data(), start.size() - payload.rest().size());

  const std::size_t size = kByteTokens + pair_count;
  bytes_.extend((size + 1) * kLongestToken);
  Text* texts = bytes_.data<Text>() + 1;
  texts[-1] = Text{};
  auto* steps = steps_.extend<std::uint8_t>(size);
  for (std::size_t byte = 0; byte < kByteTokens; ++byte) {
    texts[byte] = Text{static_cast<std::uint8_t>(byte)};
    steps[byte] = 1;
  }
  steps[separator] = kEndsValue;
  std::size_t token = kByteTokens;
  for (const TokenPair pair : pairs.view<TokenPair>()) {
    require_sound(std::max(pair.left, pair.right) < token, "a token is made of a later one");
    const std::size_t left = steps[pair.left];
    const std::size_t right = steps[pair.right];
    require_sound(left + right % kEndsValue + right / kEndsValue <= kLongestToken,
                  "a token is too long, or runs past the end of a value");
    texts[token] = joined(texts[pair.left], left, texts + pair.right);
    steps[token++] = static_cast<std::uint8_t>(left + right);
  }
}

// A table follows a stream, so it always has the same alignment.
std::shared_ptr<const TokenExpander> TokenExpander::open(ByteReader& payload,
                                                         const DecodeOptions& options) {
  std::shared_ptr<const TokenExpander> none;
  std::shared_ptr<const TokenExpander>& last =
      options.last_tokens != nullptr ? *options.last_tokens : none;
  if (last && last->stored_.size() <= payload.rest().size() &&
      std::memcmp(last->stored_.data(), payload.rest().data(), last->stored_.size()) == 0) {
    payload.take(last->stored_.size());
  } else {
    last = std::make_shared<TokenExpander>(payload, options);
  }
  return last;
}

LineSpan TokenExpander::span_of(std::span<const Token> codes) const {
  const std::span<const std::uint8_t> steps = steps_.view<std::uint8_t>();
  LineSpan span;
  for (const Token code : codes) {
    require_sound(code < steps.size(), "a code is not in its table of tokens");
    span.ends += steps[code] / kEndsValue;
    span.bytes += steps[code] % kEndsValue;
  }
  return span;
}

}  // namespace colstash::detail::strings
