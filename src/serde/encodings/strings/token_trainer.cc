#include "serde/encodings/strings/token_trainer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "serde/encodings/strings/sample.h"

namespace colstash::detail::strings {
namespace {

constexpr std::size_t kStretchBytes = 512;

// A short part of the lines.
class Stretch {
 public:
  static std::size_t count_in(const Lines& lines) {
    return (lines.size() + kStretchBytes - 1) / kStretchBytes;
  }

  Stretch(const Lines& lines, std::size_t index)
      : size_(std::min(kStretchBytes, lines.size() - index * kStretchBytes)) {
    // It runs on, so that its last token is whole.
    const std::size_t from = index * kStretchBytes;
    const std::size_t copied = std::min(size_ + kLongestToken, lines.size() - from);
    lines.copy(from, copied, text_.data());
    std::fill_n(text_.data() + copied, kLongestToken, lines.separator());
  }

  const char* begin() const { return text_.data(); }
  const char* end() const { return text_.data() + size_; }

 private:
  std::size_t size_;
  std::array<char, kStretchBytes + kLongestToken + Buffer::kPadding> text_;
};

// Codes text with the table so far, and joins two tokens once they have been neighbours often.
class Trainer {
 public:
  Trainer(TokenTable& table, char separator, std::uint8_t often, Reservation* scratch)
      : table_(table),
        room_(table.capacity() - table.size()),
        separator_(separator),
        often_(often),
        tallies_(scratch) {
    constexpr std::size_t kTalliesPerToken = 32;
    const std::size_t tallies = std::bit_floor(table.capacity() * kTalliesPerToken);
    std::fill_n(tallies_.extend<std::uint8_t>(tallies), tallies, 0);
    shift_ = std::countl_zero(static_cast<std::uint32_t>(tallies - 1));
  }

  bool full() const { return room_ < 2; }

  // Each token waits for the length of the one before, so the halves are read side by side.
  void learn(const Stretch& stretch) {
    const TokenTable::Matcher matcher = table_.matcher();
    const char* middle = stretch.begin() + (stretch.end() - stretch.begin()) / 2;
    Cursor first{stretch.begin()};
    Cursor second{middle};
    while (first.text < middle && second.text < stretch.end() && !full()) {
      const std::size_t first_token = matcher.token_at(first.text);
      const std::size_t second_token = matcher.token_at(second.text);
      pass(matcher, first, first_token);
      pass(matcher, second, second_token);
    }
  }

 private:
  // A tally is a count, under some bits of its pair's hash. Another pair starts it afresh.
  static constexpr std::uint32_t kCountMask = 7;

  struct Cursor {
    const char* text;
    std::size_t previous = 0;
    // Of the previous token, or too long to be joined if nothing may follow it.
    std::size_t length = kLongestToken;
  };

  [[gnu::always_inline]] void pass(const TokenTable::Matcher& matcher, Cursor& cursor,
                                   std::size_t token) {
    const std::size_t length = matcher.length_of(token);
    const std::size_t previous = std::exchange(cursor.previous, token);
    const std::size_t joined = cursor.length + length;
    cursor.text += length;
    const std::size_t closed = cursor.text[-1] == separator_ ? kLongestToken : 0;
    cursor.length = length | closed;
    const std::uint32_t hash =
        static_cast<std::uint32_t>(previous * kMaxTokens + token) * 0x9E3779B1U;
    std::uint8_t& tally = tallies_.data<std::uint8_t>()[hash >> shift_];
    const std::uint32_t owner = hash >> 6 & 0xFF & ~kCountMask;
    const std::uint32_t seen = tally ^ owner;
    const std::uint32_t count = (seen <= kCountMask ? seen : 0) + (joined <= kLongestToken ? 1 : 0);
    tally = static_cast<std::uint8_t>(owner + count);
    if (count == often_) [[unlikely]] {
      tally = 0;
      if (table_.add({static_cast<Token>(previous), static_cast<Token>(token)})) {
        cursor.previous = table_.size() - 1;
        cursor.length = joined | closed;
        --room_;
      }
    }
  }

  TokenTable& table_;
  std::size_t room_;
  char separator_;
  std::uint8_t often_;
  Buffer tallies_;
  int shift_ = 0;
};

// No other token is made of one that ends a value, so those can all come last.
std::vector<TokenPair> with_endings_last(std::span<const TokenPair> pairs, char separator) {
  std::array<bool, kMaxTokens> ends{};
  ends[static_cast<std::uint8_t>(separator)] = true;
  std::size_t others = 0;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    ends[kByteTokens + i] = ends[pairs[i].right];
    others += ends[kByteTokens + i] ? 0 : 1;
  }
  std::array<Token, kMaxTokens> renumbered;
  std::iota(renumbered.begin(), renumbered.begin() + kByteTokens, Token{0});
  std::array<std::size_t, 2> next{0, others};
  std::vector<TokenPair> ordered(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const std::size_t place = next[ends[kByteTokens + i] ? 1 : 0]++;
    renumbered[kByteTokens + i] = static_cast<Token>(kByteTokens + place);
    ordered[place] = {renumbered[pairs[i].left], renumbered[pairs[i].right]};
  }
  return ordered;
}

}  // namespace

std::size_t token_capacity(std::size_t text_bytes) {
  // A power of two uses every code that its bits have.
  constexpr std::size_t kBytesPerToken = 128;
  return std::bit_ceil(std::clamp(text_bytes / kBytesPerToken, 2 * kByteTokens, kMaxTokens));
}

std::vector<TokenPair> train_tokens(const Lines& lines, std::size_t capacity,
                                    Reservation* scratch) {
  // Waiting longer to join a pair makes a better table, from more text.
  constexpr std::size_t kMiB = std::size_t{1} << 20;
  const auto often =
      static_cast<std::uint8_t>(std::min<std::size_t>(3 + lines.size() / kMiB / 2, 6));
  const std::size_t stretches = Stretch::count_in(lines);
  const std::size_t most_bytes = std::clamp(lines.size() / 2, kMiB / 32, kMiB);
  // Steps of the golden ratio visit every stretch, and are spread evenly wherever they stop.
  const std::size_t cycle = std::bit_ceil(stretches);
  const std::size_t step = cycle * 633 / 1024 | 1;
  TokenTable table(capacity, lines.separator(), scratch);
  Trainer trainer(table, lines.separator(), often, scratch);
  std::size_t left = std::min(stretches, most_bytes / kStretchBytes);
  for (std::size_t index = 0; left != 0 && !trainer.full(); index = (index + step) & (cycle - 1)) {
    if (index < stretches) {
      trainer.learn(Stretch(lines, index));
      --left;
    }
  }
  return with_endings_last(table.pairs(), lines.separator());
}

double sampled_tokens_per_byte(const Lines& lines, const TokenTable& table) {
  const std::size_t stretches = Stretch::count_in(lines);
  const std::size_t picks = std::clamp<std::size_t>(stretches / 24, 1, 48);
  const TokenTable::Matcher matcher = table.matcher();
  std::size_t tokens = 0;
  std::size_t bytes = 0;
  for (std::size_t pick = 0; pick < picks; ++pick) {
    const Stretch stretch(lines, spread(pick, picks, stretches));
    const char* text = stretch.begin();
    for (; text < stretch.end(); ++tokens) {
      text += matcher.length_of(matcher.token_at(text));
    }
    bytes += static_cast<std::size_t>(text - stretch.begin());
  }
  return static_cast<double>(tokens) / static_cast<double>(bytes);
}

}  // namespace colstash::detail::strings
