// The values as they are.
#include <cstring>

#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/map_kernels.h"

namespace colstash::detail::numbers {
namespace {

bool accepts(NumberType /*type*/) {
  return true;
}

bool encode(const Input& input, const Choice& /*choice*/, Buffer& out) {
  // Not memcpy: on Zen 3 it is ten times slower when the target is just ahead of the source within
  // a page, which is where a stream's header puts it.
  const std::size_t bytes = input.count * input.type.width;
  map_kernels(1).widen(input.values, 1, bytes, {0, 1}, out.extend(bytes));
  return true;
}

std::unique_ptr<NumberDecoder> open(ByteReader& payload, Shape shape,
                                    const DecodeOptions& /*options*/) {
  const Bytes values = payload.take(shape.count * shape.type.width);
  return std::make_unique<PlainDecoder>(Numbers{shape.type, values.data(), shape.count});
}

}  // namespace

void PlainDecoder::read(std::size_t begin, std::size_t count, void* out) {
  const std::size_t width = values_.type.width;
  if (count != 0) {
    std::memcpy(out, advance(values_.values, begin, width), count * width);
  }
}

void PlainDecoder::gather(Positions positions, void* out) {
  const std::size_t width = values_.type.width;
  if (fits_lane(values_.type)) {
    pick(values_.values, width, positions, out);
    return;
  }
  for (std::size_t i = 0; i < positions.size(); ++i) {
    std::memcpy(advance(out, i, width), advance(values_.values, positions[i], width), width);
  }
}

void PlainDecoder::match(const NumberPredicate& predicate, std::uint8_t* out) {
  match_numbers(values_, predicate, out);
}

void PlainDecoder::add_to(NumberSum& sum) {
  add_numbers(values_, sum);
}

void PlainDecoder::sum_ranges(PositionRanges ranges, std::uint64_t* sums) {
  sum_decoded(*this, values_.type.width, ranges, sums);
}

std::string PlainDecoder::describe() const {
  return std::string(kPlain.name);
}

const Encoding kPlain{Id::plain, "plain", accepts, 0, nullptr, encode, open};

}  // namespace colstash::detail::numbers
