#include "serde/encodings/strings/symbol_trainer.h"

#include <algorithm>
#include <array>
#include <bit>

#include "serde/encodings/strings/sample.h"

namespace colstash::detail::strings {
namespace {

// A token is a code, or 256 plus a byte that had to be escaped.
constexpr unsigned kTokenBits = 9;
constexpr std::size_t kTokens = 1 << kTokenBits;
constexpr std::size_t kFirstByteToken = 256;
constexpr std::size_t kNoToken = kEscape;

// Calls `visit(previous_token, token)` over about `bytes` of the text, in short
// stretches from all over it. `variation` picks other stretches.
template <class Visit>
void tokenize(std::string_view text, std::size_t bytes, std::size_t variation,
              const SymbolMatcher& matcher, Visit visit) {
  constexpr std::size_t kStretch = 128;
  if (text.size() < kStretch + kWord) {
    return;
  }
  const std::size_t starts = text.size() - kStretch - kWord + 1;
  const std::size_t picks = std::min(starts, std::min(bytes, text.size()) / kStretch + variation);
  for (std::size_t pick = 0; pick < picks; ++pick) {
    const char* stretch = text.data() + spread(pick, picks, starts);
    std::size_t previous = kNoToken;
    for (std::size_t done = 0; done < kStretch;) {
      const auto word = load<std::uint64_t>(stretch + done);
      const std::size_t code = matcher.code_for(word);
      const std::size_t token = code + (code == kEscape) * (1 + (word & 0xFF));
      visit(previous, token);
      previous = token;
      done += matcher.length_of(code);
    }
  }
}

// Counts pairs of tokens approximately: of two that share a slot, the commoner tends to keep it.
class PairCounts {
 public:
  explicit PairCounts(Reservation* scratch) : storage_(scratch) {}

  void reset(std::size_t slots) {
    slots_ = {storage_.renew<std::uint32_t>(slots), slots};
    shift_ = std::countl_zero(static_cast<std::uint32_t>(slots - 1));
    std::ranges::fill(slots_, 0);
  }
  void add(std::size_t first, std::size_t second) {
    const auto pair = static_cast<std::uint32_t>(first << kTokenBits | second);
    std::uint32_t& slot = slots_[pair * 0x9E3779B1U >> shift_];
    const std::uint32_t same = 0U - ((slot & (kOne - 1)) == pair);
    const std::uint32_t weak = 0U - (slot < 2 * kOne);
    const std::uint32_t contested = (weak & (kOne | pair)) | (~weak & slot);
    const std::uint32_t more = slot + (slot < 0U - kOne ? kOne : 0);
    slot = (same & more) | (~same & contested);
  }
  template <class Visit>
  void for_each_from(std::uint32_t fewest, Visit visit) const {
    for (const std::uint32_t slot : slots_) {
      if (slot >= fewest * kOne) {
        visit(slot >> kTokenBits & (kTokens - 1), slot & (kTokens - 1), slot / kOne);
      }
    }
  }

 private:
  // A slot holds a count above a pair.
  static constexpr std::uint32_t kOne = 1 << 2 * kTokenBits;

  Buffer storage_;
  std::span<std::uint32_t> slots_;
  int shift_ = 0;
};

struct Candidate {
  std::uint64_t word;
  std::uint32_t length;
  std::uint32_t gain;
};

// Each round codes a sample with the table so far. The next table holds whichever of its symbols,
// and of the pairs of them that stood side by side, cover the most text.
class Trainer {
 public:
  Trainer(SymbolMatcher& matcher, Reservation* scratch)
      : matcher_(matcher), pairs_(scratch), candidates_(scratch) {}

  void run_round(std::string_view text, std::size_t bytes, std::size_t round, bool join) {
    std::array<std::uint32_t, kTokens> counts{};
    pairs_.reset(std::bit_ceil(std::clamp<std::size_t>(bytes / 2, 512, 8192)));
    tokenize(text, bytes, round, matcher_, [&](std::size_t previous, std::size_t token) {
      ++counts[token];
      if (join) {
        pairs_.add(previous, token);
      }
    });
    candidates_.clear();
    for (std::size_t token = 0; token < kTokens; ++token) {
      if (counts[token] != 0) {
        propose(symbol_of(token), counts[token]);
      }
    }
    const auto fewest = static_cast<std::uint32_t>(2 + bytes / 8192);
    pairs_.for_each_from(fewest, [&](std::size_t first, std::size_t second, std::uint32_t count) {
      if (first != kNoToken && symbol_of(first).length < kWord) {
        propose(joined(symbol_of(first), symbol_of(second)), count);
      }
    });
    keep_best();
  }

 private:
  static Symbol joined(Symbol first, Symbol second) {
    return {first.word | second.word << 8 * first.length,
            static_cast<std::uint8_t>(std::min<std::size_t>(first.length + second.length, kWord))};
  }

  Symbol symbol_of(std::size_t token) const {
    return token < kFirstByteToken ? matcher_.symbols()[token] : Symbol{token - kFirstByteToken, 1};
  }

  void propose(Symbol symbol, std::uint32_t count) {
    // A single byte would take two without a symbol.
    const std::uint32_t weight = std::max<std::uint32_t>(symbol.length, 2);
    candidates_.push(Candidate{symbol.word, symbol.length, count * weight});
  }

  void keep_best() {
    const std::span all(candidates_.data<Candidate>(), candidates_.view<Candidate>().size());
    const auto better = [](const Candidate& left, const Candidate& right) {
      return left.gain > right.gain;
    };
    // Some will be refused, so more are sorted than fit.
    const std::span best = all.first(std::min(all.size(), 2 * kMaxSymbols));
    std::ranges::nth_element(all, best.end(), better);
    std::ranges::sort(best, better);
    matcher_.clear();
    for (const Candidate& candidate : best) {
      matcher_.add({candidate.word, static_cast<std::uint8_t>(candidate.length)});
    }
    matcher_.finish();
  }

  SymbolMatcher& matcher_;
  PairCounts pairs_;
  Buffer candidates_;
};

}  // namespace

void train_symbols(std::string_view text, SymbolMatcher& matcher, Reservation* scratch) {
  // Symbols double in length at most each round. Early rounds need less text, and the last one
  // proposes no untried symbols.
  constexpr std::size_t kRounds = 8;
  constexpr std::size_t kFewestBytes = 4096;
  constexpr std::size_t kMostBytes = 32768;
  const std::size_t bytes = std::clamp(text.size() / 16, kFewestBytes, kMostBytes);
  matcher.clear();
  matcher.finish();
  Trainer trainer(matcher, scratch);
  for (std::size_t round = 1; round <= kRounds; ++round) {
    const std::size_t share = std::max(bytes * round * round / (kRounds * kRounds), bytes / 8);
    trainer.run_round(text, share, round, round < kRounds);
  }
}

double sampled_ratio(std::string_view text, const SymbolMatcher& matcher) {
  constexpr std::size_t kMostBytes = 8192;
  // Both start at one, which is the ratio of a text too short to sample.
  std::size_t code_bytes = 1;
  std::size_t text_bytes = 1;
  tokenize(text, std::min(kMostBytes, text.size() / 4), 1, matcher,
           [&](std::size_t, std::size_t token) {
             code_bytes += 1 + token / kFirstByteToken;
             text_bytes += matcher.length_of(std::min<std::size_t>(token, kEscape));
           });
  return static_cast<double>(code_bytes) / static_cast<double>(text_bytes);
}

}  // namespace colstash::detail::strings
