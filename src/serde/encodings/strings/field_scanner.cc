#include "serde/encodings/strings/field_scanner.h"

#include <algorithm>
#include <array>
#include <bit>

#include "serde/encodings/strings/words.h"

namespace colstash::detail::strings {
namespace {

constexpr std::uint64_t each_byte(unsigned byte) {
  return std::uint64_t{0x0101'0101'0101'0101} * byte;
}

// The digits that `text` begins with, counted no further than `most`.
template <bool kWide>
std::uint32_t run_length(const char* text, std::uint32_t most) {
  const auto in_word = [](const char* at) {
    const std::uint64_t digits = load<std::uint64_t>(at) ^ each_byte('0');
    const std::uint64_t others = ((digits + each_byte(0x76)) | digits) & each_byte(0x80);
    return static_cast<std::uint32_t>(std::countr_zero(others)) / 8;
  };
  const std::uint32_t first = in_word(text);
  return std::min(most, kWide && first == kGroupDigits ? first + in_word(text + kWord) : first);
}

// Of eight digits, the first in the lowest byte.
std::uint64_t decimal_value(std::uint64_t word) {
  std::uint64_t digits = ((word & each_byte(0x0F)) * (10 << 8 | 1)) >> 8 & 0x00FF'00FF'00FF'00FF;
  digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000'FFFF'0000'FFFF;
  return (digits * (std::uint64_t{10'000} << 32 | 1)) >> 32;
}

struct Scanned {
  std::uint64_t number;
  std::uint32_t length;  // No more than the string has left.
  bool fits;
};

// `scan(text, bytes left)` may read two words and a byte, however few are left.
template <class Number, class Scan>
void scan_each(const Cursors cursors, std::byte* out, Scan scan) {
  auto* numbers = reinterpret_cast<Number*>(out);
  for (std::size_t i = 0; i < cursors.count; ++i) {
    const std::uint32_t at = cursors.at[i];
    const Scanned found = scan(cursors.text + at, std::max(cursors.ends[i], at) - at);
    numbers[i] = static_cast<Number>(found.number);
    cursors.at[i] = at + found.length;
    cursors.misfits[i] |= found.fits ? 0 : 1;
  }
}

template <class Number>
void scan_fraction_as(const Cursors& cursors, const PatternField& field, std::byte* out) {
  constexpr bool kWide = sizeof(Number) == sizeof(std::uint64_t);
  const std::uint32_t width = field.width;
  const std::uint32_t scale = field.scale;
  // Shifting the last group up to its end scales it.
  const std::uint32_t in_last = scale - (kWide ? std::min(scale, kGroupDigits) : 0);
  const std::uint64_t first_weight = power(10, in_last);
  const auto last_value = [in_last](std::uint64_t word) {
    return decimal_value(word << 8 << 8 * (kGroupDigits - 1 - in_last));
  };
  scan_each<Number>(cursors, out, [=](const char* text, std::uint32_t left) {
    const char* digits = text + 1;
    const bool point = left > 0 && text[0] == '.';
    const std::uint32_t length = point ? run_length<kWide>(digits, std::min(left - 1, scale)) : 0;
    const std::uint64_t first = masked_word(digits, length, 0);
    const std::uint64_t number =
        kWide ? decimal_value(first) * first_weight + last_value(masked_word(digits, length, 1))
              : last_value(first);
    const bool fits = length == width || (length > width && text[length] != '0');
    return Scanned{number, length == 0 ? 0 : length + 1, fits};
  });
}

struct Word {
  std::array<std::uint64_t, 2> text;
  std::array<std::uint64_t, 2> masks;
  std::uint32_t size;
  bool begins_another;

  static Word of(const std::string& text, const std::vector<std::string>& all) {
    const auto goes_on = [&](const std::string& other) {
      return other.size() > text.size() && other.starts_with(text);
    };
    Word word{{},
              {word_mask(text.size(), 0), word_mask(text.size(), 1)},
              static_cast<std::uint32_t>(text.size()),
              std::ranges::any_of(all, goes_on)};
    std::memcpy(word.text.data(), text.data(), text.size());
    return word;
  }

  bool begins(const char* rest, std::uint32_t left) const {
    const auto found = load<std::array<std::uint64_t, 2>>(rest);
    return (((found[0] ^ text[0]) & masks[0]) | ((found[1] ^ text[1]) & masks[1]) |
            (size > left ? 1 : 0)) == 0;
  }
};

}  // namespace

void scan_fraction(const Cursors& cursors, const PatternField& field, std::byte* numbers) {
  (field.wide ? scan_fraction_as<std::uint64_t> : scan_fraction_as<std::uint32_t>)(cursors, field,
                                                                                   numbers);
}

void scan_word(const Cursors& cursors, const PatternField& field, std::byte* numbers) {
  std::array<Word, PatternField::kMaxWords> words{};
  const auto count = static_cast<std::uint32_t>(field.words.size());
  for (std::size_t index = 0; index < count; ++index) {
    words[index] = Word::of(field.words[index], field.words);
  }
  std::uint32_t last = 0;
  scan_each<std::uint32_t>(cursors, numbers, [&](const char* text, std::uint32_t left) {
    // Months and days come in runs. Among a few words, guessing costs more than it saves.
    constexpr std::uint32_t kFewWords = 4;
    if (count > kFewWords && !words[last].begins_another && words[last].begins(text, left)) {
      return Scanned{last, words[last].size, true};
    }
    // Ranks order the matches by size, and 0 is none.
    constexpr std::uint32_t kUnit = PatternField::kMaxWords;
    std::uint32_t rank = 0;
    for (std::uint32_t index = 0; index < count; ++index) {
      const auto matches =
          static_cast<std::uint32_t>(opaque(words[index].begins(text, left) ? 1 : 0));
      rank = std::max(rank, matches * ((words[index].size + 1) * kUnit + index));
    }
    last = rank % kUnit;
    return Scanned{last, std::max(rank / kUnit, 1U) - 1, rank != 0};
  });
}

}  // namespace colstash::detail::strings
