#include "serde/encodings/strings/like.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <numeric>
#include <ranges>

#include "colstash/error.h"
#include "serde/encodings/strings/search_kernels.h"

namespace colstash::detail {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

// Takes linear time whatever the text, but is slow to start.
std::size_t find_surely(std::string_view text, std::string_view needle, std::size_t from) {
  const void* found = memmem(text.data() + from, text.size() - from, needle.data(), needle.size());
  return found == nullptr ? kNowhere
                          : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

// Tries 16 places at once for the first and last bytes of `needle`, which is not empty.
std::size_t find(std::string_view text, std::string_view needle) {
  using Lanes [[gnu::vector_size(16)]] = char;
  using Words = std::array<std::uint64_t, 2>;
  const std::size_t last = needle.size() - 1;
  std::size_t compared = 0;
  std::size_t start = 0;
  for (; start + last + sizeof(Lanes) <= text.size(); start += sizeof(Lanes)) {
    const auto words =
        std::bit_cast<Words>((load<Lanes>(text.data() + start) == needle.front()) &
                             (load<Lanes>(text.data() + start + last) == needle.back()));
    if ((words[0] | words[1]) == 0) {
      continue;
    }
    for (std::size_t word = 0; word < words.size(); ++word) {
      for (std::uint64_t bits = words[word] & 0x0101'0101'0101'0101; bits != 0; bits &= bits - 1) {
        const std::size_t place =
            start + word * 8 + static_cast<std::size_t>(std::countr_zero(bits)) / 8;
        if (std::memcmp(text.data() + place, needle.data(), last) == 0) {
          return place;
        }
        compared += last;
      }
    }
    if (compared > 4 * (start + 256)) {
      return find_surely(text, needle, start);
    }
  }
  return text.find(needle, start);
}

}  // namespace

LikePattern::LikePattern(std::string_view pattern, bool is_text) : is_text_(is_text), runs_(1) {
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%') {
      if (runs_.size() == 1 || !runs_.back().empty()) {
        runs_.emplace_back();
      }
    } else if (pattern[i] == '_') {
      add_wildcard();
    } else if (pattern[i] != '\\' || ++i < pattern.size()) {
      add_plain(pattern[i]);
    } else {
      fail(ErrorCode::invalid_argument, "the pattern '", pattern,
           "' ends with a backslash that escapes nothing; write two to match one");
    }
  }
  choose_needles();
}

void LikePattern::add_wildcard() {
  Run& run = runs_.back();
  if (run.empty() || !run.back().literal.empty()) {
    run.emplace_back();
  }
  ++run.back().skipped;
}

void LikePattern::add_plain(char byte) {
  if (is_literal()) {
    prefix_ += byte;
    return;
  }
  Run& run = runs_.back();
  (run.empty() ? run.emplace_back() : run.back()).literal += byte;
}

void LikePattern::choose_needles() {
  constexpr std::size_t kMostNeedles = 3;
  for (std::size_t run = 1; run + 1 < runs_.size(); ++run) {
    for (const Piece& piece : runs_[run]) {
      if (!piece.literal.empty()) {
        const auto shorter = std::ranges::upper_bound(needles_, piece.literal.size(),
                                                      std::greater<>(), &std::string::size);
        needles_.insert(shorter, piece.literal);
        needles_.resize(std::min(needles_.size(), kMostNeedles));
      }
    }
  }
}

std::string LikePattern::escaped(std::string_view literal) {
  std::string pattern;
  for (const char byte : literal) {
    pattern += {'\\', byte};
  }
  return pattern;
}

bool LikePattern::skip_front(std::size_t characters, std::string_view& text) const {
  for (; characters != 0 && !text.empty(); --characters) {
    text.remove_prefix(1);
    while (is_text_ && !text.empty() && continues_character(text.front())) {
      text.remove_prefix(1);
    }
  }
  return characters == 0;
}

bool LikePattern::skip_back(std::size_t characters, std::string_view& text) const {
  for (; characters != 0 && !text.empty(); --characters) {
    while (is_text_ && text.size() > 1 && continues_character(text.back())) {
      text.remove_suffix(1);
    }
    text.remove_suffix(1);
  }
  return characters == 0;
}

bool LikePattern::take_front(std::span<const Piece> pieces, std::string_view& text) const {
  for (const Piece& piece : pieces) {
    if (!skip_front(piece.skipped, text) || !text.starts_with(piece.literal)) {
      return false;
    }
    text.remove_prefix(piece.literal.size());
  }
  return true;
}

bool LikePattern::take_back(const Run& run, std::string_view& text) const {
  for (const Piece& piece : std::views::reverse(run)) {
    // The last byte settles most values without a call.
    if (!piece.literal.empty() &&
        (text.empty() || text.back() != piece.literal.back() || !text.ends_with(piece.literal))) {
      return false;
    }
    text.remove_suffix(piece.literal.size());
    if (!skip_back(piece.skipped, text)) {
      return false;
    }
  }
  return true;
}

bool LikePattern::take_first(const Run& run, std::string_view& text) const {
  const std::string& literal = run.front().literal;
  if (!skip_front(run.front().skipped, text)) {
    return false;
  }
  while (!literal.empty()) {
    const std::size_t place = find(text, literal);
    if (place == kNowhere) {
      return false;
    }
    std::string_view rest = text.substr(place + literal.size());
    if (take_front(std::span(run).subspan(1), rest)) {
      text = rest;
      break;
    }
    text.remove_prefix(place + 1);
  }
  return true;
}

bool LikePattern::matches(std::string_view value) const {
  if (!prefix_.empty() && !value.starts_with(prefix_)) {
    return false;
  }
  value.remove_prefix(prefix_.size());
  if (!take_front(runs_.front(), value)) {
    return false;
  }
  if (runs_.size() == 1) {
    return value.empty();
  }
  return take_back(runs_.back(), value) &&
         std::all_of(runs_.begin() + 1, runs_.end() - 1,
                     [&](const Run& run) { return take_first(run, value); });
}

bool LikePattern::may_match(const StringBounds& bounds) const {
  return bounds.low.compare(0, prefix_.size(), prefix_) <= 0 &&
         (!bounds.high || *bounds.high >= prefix_);
}

// Searches the text of all the values as one, and looks only at those where every needle turns up.
void LikePattern::match(const Strings& values, std::uint8_t* out) const {
  // Looking at a value takes about as long as searching this many.
  constexpr std::size_t kSearchesPerLook = 24;
  std::uint8_t* const end = out + values.count;
  std::fill(out, end, 1);
  for (const std::string& needle : needles_) {
    if (std::accumulate(out, end, std::uint32_t{0}) * kSearchesPerLook < values.count) {
      break;
    }
    strings::rule_out_lacking(values, needle, out);
  }
  for (std::uint8_t* flag = out; flag != end; ++flag) {
    if (*flag == 0) {
      flag = static_cast<std::uint8_t*>(std::memchr(flag, 1, static_cast<std::size_t>(end - flag)));
      if (flag == nullptr) {
        return;
      }
    }
    *flag = matches(values[static_cast<std::size_t>(flag - out)]) ? 1 : 0;
  }
}

}  // namespace colstash::detail
