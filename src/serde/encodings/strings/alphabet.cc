// Alphabet: each byte as its rank among the few that occur. For random tokens such as base64,
// which have no repeats to find.
#include <algorithm>

#include "serde/encodings/strings/letters.h"
#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/text_decoder.h"

namespace colstash::detail::strings {
namespace {

class AlphabetDecoder final : public TextDecoder {
 public:
  AlphabetDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : TextDecoder(payload, count, options), letters_(payload, text_size(), options) {}

  std::string describe() const override {
    return message(kAlphabet.name, "(", describe_lengths(), ", ", letters_.describe(), ")");
  }

 private:
  void read_text(std::size_t from, std::size_t size, char* out) override {
    letters_.read(from, size, out);
  }

  LetterDecoder letters_;
};

std::optional<Estimate> estimate(Sample& sample) {
  constexpr std::size_t kSampleBytes = 1024;
  constexpr double kPatchBytes = 3;
  constexpr unsigned kMostBits = 6;
  // Single letters are as small in a dictionary, which filters and engines can use as it is.
  if (sample.text_bytes() < kSampleBytes || sample.text_bytes() > kMostTextToCopy ||
      sample.lengths().longest <= 1) {
    return std::nullopt;
  }
  const ByteCounts counts = count_bytes(sample.stretch(kSampleBytes));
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
  write_lengths(attempt, out);
  Buffer scratch(attempt.scratch);
  char* ranks = scratch.extend<char>(text.size());
  write_letters(text, ranks, out);
  encode_numbers({kUint8, ranks, text.size()}, attempt.inner(1), out);
  return true;
}

}  // namespace

const Encoding kAlphabet{Id::alphabet, "alphabet", estimate, encode, open_as<AlphabetDecoder>};

}  // namespace colstash::detail::strings
