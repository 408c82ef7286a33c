#include "serde/encodings/strings/token_codes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "serde/encodings/numbers/chooser.h"

namespace colstash::detail::strings {
namespace {

// Each rank is used about half as often as the one before. The last is for unused tokens.
constexpr std::size_t kRanks = 16;

using Text [[gnu::vector_size(kLongestToken)]] = std::uint8_t;

// Reads the `length` bytes before `right`, and discards them.
Text joined(const Text& left, std::size_t length, const Text* right) {
  const auto moved = load<Text>(reinterpret_cast<const char*>(right) - length);
  return moved ^ ((moved ^ left) & load<Text>(kOnesThenZeros.data() + kMaskedBytes - length));
}

// Codes count up through the ranks, and within a rank in the order of the table.
Buffer codes_by_rank(std::span<const std::uint8_t> ranks, Reservation* scratch) {
  std::array<std::uint32_t, kRanks> next{};
  for (const std::uint8_t rank : ranks) {
    require_sound(rank < kRanks, "a token's rank is out of range");
    ++next[rank];
  }
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  Buffer codes(scratch);
  std::ranges::transform(ranks, codes.extend<Token>(ranks.size()),
                         [&](std::uint8_t rank) { return static_cast<Token>(next[rank]++); });
  return codes;
}

Buffer ranks_of(std::span<const Token> tokens, std::size_t table_size, Reservation* scratch) {
  Buffer tally(scratch);
  const std::span uses(tally.extend<std::uint32_t>(table_size), table_size);
  std::ranges::fill(uses, 0);
#pragma GCC unroll 4
  for (const Token token : tokens) {
    ++uses[token];
  }
  const auto most = static_cast<std::size_t>(std::bit_width(std::ranges::max(uses)));
  Buffer ranks(scratch);
  std::ranges::transform(uses, ranks.extend<std::uint8_t>(table_size), [&](std::uint32_t times) {
    const std::size_t rank = most - static_cast<std::size_t>(std::bit_width(times));
    const std::size_t unused = std::min(most, kRanks - 1);
    return static_cast<std::uint8_t>(times == 0 ? unused : std::min(rank, unused - 1));
  });
  return ranks;
}

}  // namespace

void write_codes(const Numbers& codes, const Attempt& attempt, Buffer& out) {
  numbers::write_best(numbers::Input{codes},
                      {.scratch = attempt.scratch,
                       .depth = attempt.inner_depth,
                       .allowed = numbers::set_of(numbers::Id::bins),
                       .used = attempt.used},
                      out);
}

void write_token_table(std::span<const TokenPair> pairs, char separator, std::span<Token> tokens,
                       const Attempt& attempt, Buffer& out) {
  const std::size_t size = kByteTokens + pairs.size();
  const Buffer ranks = ranks_of(tokens, size, attempt.scratch);
  out.push(separator);
  write_varint(out, pairs.size());
  write_codes({kUint8, ranks.data(), size}, attempt, out);
  if (!pairs.empty()) {
    write_codes({kTokenType, pairs.data(), 2 * pairs.size()}, attempt, out);
  }
  const Buffer storage = codes_by_rank(ranks.view<std::uint8_t>(), attempt.scratch);
  const auto* codes = storage.data<Token>();
#pragma GCC unroll 4
  for (Token& token : tokens) {
    token = codes[token];
  }
}

TokenExpander::TokenExpander(ByteReader& payload, const DecodeOptions& options)
    : bytes_(options.scratch), steps_(options.scratch) {
  const auto separator = payload.read<std::uint8_t>();
  const std::uint64_t pair_count = payload.varint();
  require_sound(pair_count <= kMaxTokens - kByteTokens, "a table has too many tokens");
  const std::size_t size = kByteTokens + pair_count;
  Buffer ranks(options.scratch);
  open_numbers(payload, kUint8, size, options)->read(0, size, ranks.extend(size));
  Buffer pairs(options.scratch);
  if (pair_count != 0) {
    open_numbers(payload, kTokenType, 2 * pair_count, options)
        ->read(0, 2 * pair_count, pairs.extend<TokenPair>(pair_count));
  }

  const Buffer storage = codes_by_rank(ranks.view<std::uint8_t>(), options.scratch);
  const auto* codes = storage.data<Token>();
  std::fill_n(bytes_.extend((size + 1) * kLongestToken), (size + 1) * kLongestToken, std::byte{0});
  Text* texts = bytes_.data<Text>() + 1;
  auto* steps = steps_.extend<std::uint8_t>(size);
  for (std::size_t byte = 0; byte < kByteTokens; ++byte) {
    texts[codes[byte]] = Text{static_cast<std::uint8_t>(byte)};
    steps[codes[byte]] = 1;
  }
  steps[codes[separator]] = kEndsValue;
  std::size_t token = kByteTokens;
  for (const TokenPair pair : pairs.view<TokenPair>()) {
    require_sound(std::max(pair.left, pair.right) < token, "a token is made of a later one");
    const std::size_t left = steps[codes[pair.left]];
    const std::size_t right = steps[codes[pair.right]];
    require_sound(left + right % kEndsValue + right / kEndsValue <= kLongestToken,
                  "a token is too long, or runs past the end of a value");
    texts[codes[token]] = joined(texts[codes[pair.left]], left, texts + codes[pair.right]);
    steps[codes[token++]] = static_cast<std::uint8_t>(left + right);
  }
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
