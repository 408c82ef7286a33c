// Variable length: packed lengths and the text as it is, for text that does not compress.
#include <cstring>

#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/text_decoder.h"

namespace colstash::detail::strings {
namespace {

class VariableLengthDecoder final : public TextDecoder {
 public:
  VariableLengthDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : TextDecoder(payload, count, options), text_(payload.take(text_size())) {}

  std::string describe() const override {
    return message(kVariableLength.name, "(", describe_lengths(), ")");
  }

 private:
  void read_text(std::size_t from, std::size_t size, char* out) override {
    std::memcpy(out, text_.data() + from, size);
  }

  Bytes text_;
};

std::optional<Estimate> estimate(Sample& sample) {
  return sample.packed_lengths(sample.count()) + Estimate{sample.text_bytes()};
}

bool encode(Attempt& attempt, Buffer& out) {
  write_lengths(attempt, out);
  append_last(out, attempt.strings.bytes, text_size(attempt.strings));
  return true;
}

}  // namespace

const Encoding kVariableLength{Id::variable_length, "variable_length", estimate, encode,
                               open_as<VariableLengthDecoder>};

}  // namespace colstash::detail::strings
