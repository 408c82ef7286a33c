// Alphabet: each byte as its rank among the few that occur. For random tokens such as base64,
// which have no repeats to find.
#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/text_decoder.h"
#include "serde/encodings/strings/translate_kernels.h"

namespace colstash::detail::strings {
namespace {

constexpr std::size_t kByteValues = 256;
using Counts = std::array<std::uint32_t, kByteValues>;

class AlphabetDecoder final : public TextDecoder {
 public:
  AlphabetDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : TextDecoder(payload, count, options) {
    const std::string_view letters = payload.text();
    require_sound(letters.size() <= kByteValues && text_size() > 0, "an alphabet is malformed");
    std::ranges::copy(letters, letters_.to.begin());
    letters_.size = letters.size();
    ranks_ = open_numbers(payload, kUint8, text_size(), options);
  }

  std::string describe() const override {
    return message(kAlphabet.name, "(", describe_lengths(), ", ", ranks_->describe(), ")");
  }

 private:
  void read_text(std::size_t from, std::size_t size, char* out) override {
    ranks_->read(from, size, out);
    translate_bytes(letters_, out, size, out);
  }

  ByteTable letters_;  // Every rank has one, so ranks need no check.
  std::unique_ptr<NumberDecoder> ranks_;
};

Counts count_bytes(std::string_view text) {
  Counts counts{};
  for (const char byte : text) {
    ++counts[static_cast<std::uint8_t>(byte)];
  }
  return counts;
}

// The commonest first, so that the rare ones become patches.
std::string letters_of(const Counts& counts) {
  std::string letters;
  for (std::size_t byte = 0; byte < kByteValues; ++byte) {
    if (counts[byte] != 0) {
      letters.push_back(static_cast<char>(byte));
    }
  }
  std::ranges::sort(letters, std::greater<>(), [&](char letter) {
    const auto byte = static_cast<std::uint8_t>(letter);
    return std::pair(counts[byte], byte);
  });
  return letters;
}

std::optional<Estimate> estimate(Sample& sample) {
  constexpr std::size_t kSampleBytes = 1024;
  constexpr double kPatchBytes = 3;
  constexpr unsigned kMostBits = 6;
  // Single letters are as small in a dictionary, which filters and engines can use as it is.
  if (sample.text_bytes() < kSampleBytes || sample.text_bytes() > kMostTextToCopy ||
      sample.lengths().longest <= 1) {
    return std::nullopt;
  }
  const Counts counts = count_bytes(sample.stretch(kSampleBytes));
  const std::string letters = letters_of(counts);
  double ratio = 1;
  std::size_t unpacked = kSampleBytes;
  std::size_t rank = 0;
  for (unsigned bits = 1; bits <= kMostBits; ++bits) {
    for (; rank < std::min(letters.size(), std::size_t{1} << bits); ++rank) {
      unpacked -= counts[static_cast<std::uint8_t>(letters[rank])];
    }
    ratio =
        std::min(ratio, bits / 8.0 + kPatchBytes * static_cast<double>(unpacked) / kSampleBytes);
  }
  const double overhead = kStreamOverhead + static_cast<double>(letters.size());
  return sample.packed_lengths(sample.count()) +
         Estimate{overhead + sample.text_bytes() * ratio, sample.text_bytes() * 0.5};
}

bool encode(Attempt& attempt, Buffer& out) {
  const std::string_view text = text_of(attempt.strings);
  if (text.empty() || text.size() > kMostTextToCopy) {
    return false;
  }
  const std::string letters = letters_of(count_bytes(text));
  ByteTable rank_of;
  for (std::size_t rank = 0; rank < letters.size(); ++rank) {
    const auto letter = static_cast<std::uint8_t>(letters[rank]);
    rank_of.to[letter] = static_cast<std::uint8_t>(rank);
    rank_of.size = std::max<std::size_t>(rank_of.size, letter + 1);
  }
  write_lengths(attempt, out);
  write_text(out, letters);
  Buffer scratch(attempt.scratch);
  char* ranks = scratch.extend<char>(text.size());
  translate_bytes(rank_of, text.data(), text.size(), ranks);
  encode_numbers({kUint8, ranks, text.size()}, attempt.inner(1), out);
  return true;
}

}  // namespace

const Encoding kAlphabet{Id::alphabet, "alphabet", estimate, encode, open_as<AlphabetDecoder>};

}  // namespace colstash::detail::strings
