// Fixed length: the text alone, since every value is as long as the next.
#include <cstring>

#include "serde/encodings/strings/encoding.h"
#include "serde/encodings/strings/range_decoder.h"
#include "serde/encodings/strings/sample.h"

namespace colstash::detail::strings {
namespace {

class FixedLengthDecoder final : public RangeDecoder {
 public:
  FixedLengthDecoder(ByteReader& payload, std::size_t count, const DecodeOptions& options)
      : RangeDecoder(count, options.scratch), length_(payload.varint()) {
    require_text_fits(length_, options);
    require_text_fits(length_ * count, options);
    text_ = payload.take(length_ * count).data();
  }

  void read(std::size_t begin, std::size_t count, std::uint32_t* ends, Buffer& bytes) override {
    write_even_ends(length_, count, bytes.size(), ends);
    std::memcpy(bytes.extend(count * length_), text_ + begin * length_, count * length_);
  }
  std::string describe() const override { return std::string(kFixedLength.name); }

 private:
  std::uint64_t length_;
  const std::byte* text_ = nullptr;
};

std::optional<Estimate> estimate(Sample& sample) {
  if (sample.lengths().shortest != sample.lengths().longest) {
    return std::nullopt;
  }
  return Estimate{sample.text_bytes() + 1};
}

bool encode(Attempt& attempt, Buffer& out) {
  const LengthRange lengths = length_range(attempt.strings);
  if (lengths.shortest != lengths.longest) {
    return false;
  }
  write_varint(out, lengths.longest);
  append_last(out, attempt.strings.bytes, text_size(attempt.strings));
  return true;
}

}  // namespace

const Encoding kFixedLength{Id::fixed_length, "fixed_length", estimate, encode,
                            open_as<FixedLengthDecoder>};

}  // namespace colstash::detail::strings
