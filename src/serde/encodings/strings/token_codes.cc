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
    : stored_(options.scratch), bytes_(options.scratch), lengths_(options.scratch) {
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
  Text* texts = bytes_.extend<Text>(size + 1) + 1;
  texts[-1] = Text{};
  auto* lengths = lengths_.extend<std::uint8_t>(size);
  for (std::size_t byte = 0; byte < kByteTokens; ++byte) {
    texts[byte] = Text{static_cast<std::uint8_t>(byte)};
    lengths[byte] = byte == separator ? 0 : 1;
  }
  EndingCodes endings{separator, static_cast<Token>(size)};
  std::size_t token = kByteTokens;
  for (const TokenPair pair : pairs.view<TokenPair>()) {
    require_sound(std::max(pair.left, pair.right) < token, "a token is made of a later one");
    const std::size_t left = lengths[pair.left];
    const std::size_t length = left + lengths[pair.right];
    const bool ends_value = endings.has(pair.right);
    require_sound(length + (ends_value ? 1 : 0) <= kLongestToken && !endings.has(pair.left),
                  "a token is too long, or runs past the end of a value");
    require_sound(ends_value || token < endings.first,
                  "the tokens that end values are not the last");
    if (ends_value) {
      endings.first = std::min(endings.first, static_cast<Token>(token));
    }
    texts[token] = joined(texts[pair.left], left, texts + pair.right);
    lengths[token++] = static_cast<std::uint8_t>(length);
  }
  endings_ = endings;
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

void TokenExpander::append(std::span<const Token> codes, std::uint32_t* ends, Buffer& bytes) const {
  constexpr std::size_t kSome = 256;
  const auto append_some = [&](std::size_t done, std::size_t size) {
    const std::span<const Token> some = codes.subspan(done, size);
    // Their text is measured only if it might not fit.
    if (bytes.capacity() - bytes.size() < size * kLongestToken) {
      bytes.reserve(bytes.size() + span_of(some).bytes);
    }
    LineTarget target{bytes.data<char>(), bytes.size(), ends};
    expand(some, target);
    bytes.resize(target.size);
    ends = target.ends;
  };
  for_each_tile(codes.size(), append_some, kSome);
}

LineSpan TokenExpander::span_of(std::span<const Token> codes) const {
  Token highest = 0;
  LineSpan span;
  for (const Token code : codes) {
    highest = std::max(highest, code);
    span.ends += (code == endings_.separator ? 1 : 0) + (code >= endings_.first ? 1 : 0);
  }
  require_sound(highest < lengths_.size(), "a code is not in its table of tokens");
#pragma GCC unroll 4
  for (const Token code : codes) {
    span.bytes += lengths_.data<std::uint8_t>()[code];
  }
  return span;
}

}  // namespace colstash::detail::strings
