#include "serde/encodings/numbers.h"

#include <cstring>

#include "serde/encodings/numbers/lanes.h"

namespace colstash::detail {
namespace {

constexpr EncodingId kPlain = 0;

class PlainDecoder final : public NumberDecoder {
 public:
  explicit PlainDecoder(const Numbers& values) : values_(values) {}

  void read(std::size_t begin, std::size_t count, void* out) override {
    const std::size_t width = values_.type.width;
    if (count != 0) {
      std::memcpy(out, numbers::advance(values_.values, begin, width), count * width);
    }
  }
  void gather(Positions positions, void* out) override {
    for (std::size_t i = 0; i < positions.size(); ++i) {
      read(positions[i], 1, numbers::advance(out, i, values_.type.width));
    }
  }
  const void* lend() const override { return values_.values; }
  void match(const NumberPredicate& predicate, std::uint8_t* out) override {
    match_numbers(values_, predicate, out);
  }
  void add_to(NumberSum& sum) override { add_numbers(values_, sum); }
  std::string describe() const override { return "plain"; }

 private:
  Numbers values_;
};

}  // namespace

KeyRange encode_numbers(const Numbers& numbers, const EncodeOptions& /*options*/, Buffer& out) {
  write_stream(out, kPlain,
               [&] { out.append(numbers.values, numbers.count * numbers.type.width); });
  return key_range(numbers);
}

std::unique_ptr<NumberDecoder> open_numbers(ByteReader& reader, NumberType type, std::size_t count,
                                            const DecodeOptions& /*options*/) {
  const Stream stream = read_stream(reader);
  require_sound(stream.encoding == kPlain, "a stream of numbers has an unknown encoding");
  require_sound(stream.payload.size() == count * type.width, "plain values have the wrong size");
  return std::make_unique<PlainDecoder>(Numbers{type, stream.payload.data(), count});
}

}  // namespace colstash::detail
