#include "serde/encodings/strings/token_filter.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "serde/encodings/strings/range_decoder.h"

namespace colstash::detail::strings {
namespace {

constexpr std::size_t kMostOperands = 16;
constexpr std::size_t kLongestOperand = 4000;
// The state before the first byte. The rest count operands, and then bytes, from it.
constexpr std::uint16_t kStart = 2;
static_assert(kStart + (kLongestOperand + 1) * kMostOperands <= 1 << 16);

// A value whose answer is still open. It is one word, so that it takes one store.
class Walk {
 public:
  Walk() = default;
  Walk(std::uint64_t offset, std::uint64_t row, std::uint64_t state)
      : word_(offset | row << 32 | state << 48) {}

  std::size_t offset() const { return word_ & 0xFFFF'FFFF; }  // Of its next code.
  std::size_t row() const { return word_ >> 32 & 0xFFFF; }
  std::uint16_t state() const { return static_cast<std::uint16_t>(word_ >> 48); }

 private:
  std::uint64_t word_;
};

}  // namespace

bool TokenFilter::suits(const StringPredicate& predicate) {
  const auto is_short = [](const std::string& operand) {
    return operand.size() <= kLongestOperand;
  };
  return !predicate.operands.empty() && predicate.operands.size() <= kMostOperands &&
         std::ranges::all_of(predicate.operands, is_short);
}

TokenFilter::TokenFilter(const StringPredicate& predicate, const TokenTexts& tokens,
                         Reservation* scratch)
    : predicate_(predicate), tokens_(tokens), moves_(scratch) {
  std::memset(moves_.extend<Move>(kMaxTokens), 0, kMaxTokens * sizeof(Move));
}

// The moves are passed in so that a loop can keep their address in a register.
inline TokenFilter::State TokenFilter::move(Move* moves, State from, Token token) {
  Move& known = moves[(token + from * 0x9E5U) % kMaxTokens];
  if (known.from != from) [[unlikely]] {
    known = {from, work_out(from, token)};
  }
  return known.to;
}

void TokenFilter::match(const Strings codes, std::uint8_t* out) {
  // All take a step before any takes the next, so no branch depends on when one is settled.
  std::array<Walk, kTile> walks;
  std::size_t open = 0;
  const auto step = [&, bytes = codes.bytes, moves = moves_.data<Move>()](
                        std::size_t offset, std::size_t row, State from) {
    const State state = move(moves, from, load<Token>(bytes + offset));
    out[row] = static_cast<std::uint8_t>(state);
    walks[open] = {offset + sizeof(Token), row, state};
    open += state >= kStart ? 1 : 0;
  };
  for (std::size_t row = 0; row < codes.count; ++row) {
    step(codes.offsets[row], row, kStart);
  }
  while (open != 0) {
    for (const Walk walk : std::span(walks).first(std::exchange(open, 0))) {
      step(walk.offset(), walk.row(), walk.state());
    }
  }
}

TokenFilter::State TokenFilter::work_out(State from, Token token) {
  if (token < kByteTokens) {
    return after_byte(from, token);
  }
  auto* moves = moves_.data<Move>();
  State state = from;
  for (const char byte : tokens_[token]) {
    state = move(moves, state, static_cast<std::uint8_t>(byte));
    if (state < kStart) {
      return state;
    }
  }
  if (token >= tokens_.endings.first) {
    state = move(moves, state, tokens_.endings.separator);
  }
  return state;
}

// Once no operand starts with what has been read, all that does compares with each as that does.
TokenFilter::State TokenFilter::after_byte(State from, Token byte) {
  const std::vector<std::string>& operands = predicate_.operands;
  const std::size_t place = from - kStart;
  read_.assign(operands[place % kMostOperands], 0, place / kMostOperands);
  if (byte != tokens_.endings.separator) {
    read_.push_back(static_cast<char>(byte));
    const auto next = std::ranges::lower_bound(operands, read_);
    if (next != operands.end() && next->starts_with(read_)) {
      return static_cast<State>(kStart + read_.size() * kMostOperands +
                                static_cast<std::size_t>(next - operands.begin()));
    }
  }
  return predicate_.matches(read_) ? 1 : 0;
}

}  // namespace colstash::detail::strings
