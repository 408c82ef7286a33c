// Frame of reference: every value in the same number of bits above the lowest.
#include "serde/encodings/numbers/keys.h"
#include "serde/encodings/numbers/packed_array.h"

namespace colstash::detail::numbers {
namespace {

class BitPackedDecoder final : public FramedDecoder {
 public:
  BitPackedDecoder(ByteReader& payload, Shape shape, const DecodeOptions& /*options*/)
      : FramedDecoder(shape), array_(payload, shape.type.width, shape.count) {}

  void gather(Positions positions, void* out) override {
    are_scattered(positions) ? array_.pick(positions, out) : FramedDecoder::gather(positions, out);
  }
  void add_to(NumberSum& sum) override {
    if (is_floating(type())) {
      FramedDecoder::add_to(sum);
      return;
    }
    add_repeated(type(), array_.base(), size(), sum);
    add_integer(to_int256(array_.sum_above_base()), sum);
  }
  std::string describe() const override { return std::string(kBitPacked.name); }

 private:
  void read_frame(std::size_t frame, void* out) const override { array_.unpack_frame(frame, out); }

  PackedArray array_;
};

double estimate(const Sample& sample, const Choice& /*choice*/, double /*ceiling*/) {
  constexpr double kTypicalHeader = 4;
  return kTypicalHeader + sample.bytes_at(bits_for(spread(sample.extent(), sample.type.width)));
}

bool encode(const Input& input, const Choice& /*choice*/, Buffer& out) {
  write_packed(input, out);
  return true;
}

}  // namespace

const Encoding kBitPacked{Id::bit_packed,           "bit_packed", fits_lane, 0, estimate, encode,
                          open_as<BitPackedDecoder>};

}  // namespace colstash::detail::numbers
