#include "serde/encodings/strings/letters.h"

#include <algorithm>
#include <functional>

namespace colstash::detail::strings {

ByteCounts count_bytes(std::string_view text) {
  // Equal neighbours would wait for each other's count.
  ByteCounts even{};
  ByteCounts odd{};
  for (; text.size() >= 2; text.remove_prefix(2)) {
    ++even[static_cast<std::uint8_t>(text[0])];
    ++odd[static_cast<std::uint8_t>(text[1])];
  }
  if (!text.empty()) {
    ++even[static_cast<std::uint8_t>(text[0])];
  }
  std::ranges::transform(even, odd, even.begin(), std::plus<>());
  return even;
}

std::string letters_of(const ByteCounts& counts) {
  std::string letters;
  for (std::size_t byte = 0; byte < counts.size(); ++byte) {
    if (counts[byte] != 0) {
      letters.push_back(static_cast<char>(byte));
    }
  }
  std::ranges::sort(letters, std::greater<>(), [&](char letter) {
    const auto byte = static_cast<std::uint8_t>(letter);
    return std::uint64_t{counts[byte]} << 8 | byte;
  });
  return letters;
}

void write_letters(std::string_view text, char* ranks, Buffer& out) {
  const std::string letters = letters_of(count_bytes(text));
  ByteTable rank_of;
  for (std::size_t rank = 0; rank < letters.size(); ++rank) {
    const auto letter = static_cast<std::uint8_t>(letters[rank]);
    rank_of.to[letter] = static_cast<std::uint8_t>(rank);
    rank_of.size = std::max<std::size_t>(rank_of.size, letter + 1);
  }
  write_text(out, letters);
  translate_bytes(rank_of, text.data(), text.size(), ranks);
}

LetterDecoder::LetterDecoder(ByteReader& payload, std::size_t size, const DecodeOptions& options) {
  const std::string_view letters = payload.text();
  require_sound(letters.size() <= letters_.to.size() && size > 0, "an alphabet is malformed");
  std::ranges::copy(letters, letters_.to.begin());
  letters_.size = letters.size();
  ranks_ = open_numbers(payload, kUint8, size, options);
}

void LetterDecoder::read(std::size_t from, std::size_t size, char* out) {
  ranks_->read(from, size, out);
  translate_bytes(letters_, out, size, out);
}

}  // namespace colstash::detail::strings
