// One value, repeated.
#include <cstring>

#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/keys.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/matcher.h"

namespace colstash::detail::numbers {
namespace {

class ConstantDecoder final : public TiledDecoder {
 public:
  ConstantDecoder(Shape shape, std::uint64_t lane) : TiledDecoder(shape), lane_(lane) {}

  void read(std::size_t /*begin*/, std::size_t count, void* out) override {
    map_kernels(width()).fill({lane_, 0}, count, out);
  }
  void gather(Positions positions, void* out) override { read(0, positions.size(), out); }
  void match(const NumberPredicate& predicate, std::uint8_t* out) override {
    std::memset(out, Matcher(type(), predicate).contains_lane(lane_) ? 1 : 0, size());
  }
  void add_to(NumberSum& sum) override { add_repeated(type(), lane_, size(), sum); }
  std::string describe() const override { return std::string(kConstant.name); }

 private:
  std::uint64_t lane_;
};

bool encode(const Input& input, const Choice& /*choice*/, Buffer& out) {
  const std::size_t width = input.type.width;
  if (std::memcmp(input.values, advance(input.values, 1, width), (input.count - 1) * width) != 0) {
    return false;
  }
  out.append(input.values, width);
  return true;
}

std::unique_ptr<NumberDecoder> open(ByteReader& payload, Shape shape,
                                    const DecodeOptions& /*options*/) {
  const std::size_t width = shape.type.width;
  return std::make_unique<ConstantDecoder>(shape, lane_at(payload.take(width).data(), 0, width));
}

}  // namespace

const Encoding kConstant{Id::constant, "constant", fits_lane, 0, nullptr, encode, open};

}  // namespace colstash::detail::numbers
