// Integers that change by the same step every time.
#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/reduce_kernels.h"

namespace colstash::detail::numbers {
namespace {

class SequenceDecoder final : public TiledDecoder {
 public:
  SequenceDecoder(ByteReader& payload, Shape shape, const DecodeOptions& /*options*/)
      : TiledDecoder(shape) {
    line_.base = read_lane(payload, width());
    line_.factor = read_lane(payload, width());
  }

  void read(std::size_t begin, std::size_t count, void* out) override {
    map_kernels(width()).fill({at(begin), line_.factor}, count, out);
  }
  void gather(Positions positions, void* out) override {
    for (std::size_t i = 0; i < positions.size(); ++i) {
      set_lane(out, i, width(), at(positions[i]));
    }
  }
  std::optional<std::uint64_t> counts_from() const override {
    const bool wraps = size() - 1 > lane_mask(width()) - line_.base;
    return line_.factor == 1 && !wraps ? std::optional(line_.base) : std::nullopt;
  }
  std::string describe() const override { return std::string(kSequence.name); }

 private:
  std::uint64_t at(std::size_t position) const { return line_.base + position * line_.factor; }

  Line line_{};
};

bool encode(const Input& input, const Choice& /*choice*/, Buffer& out) {
  const std::size_t width = input.type.width;
  const std::size_t last = input.count - 1;
  const std::uint64_t first = lane_at(input.values, 0, width);
  const std::uint64_t step = lane_at(input.values, std::min<std::size_t>(last, 1), width) - first;
  if (((first + last * step) & lane_mask(width)) != lane_at(input.values, last, width) ||
      reduce_kernels(width).count_breaks(input.values, input.count, step) != 0) {
    return false;
  }
  write_lane(out, first, width);
  write_lane(out, step, width);
  return true;
}

}  // namespace

const Encoding kSequence{Id::sequence, "sequence", is_integer_lane,         0,
                         nullptr,      encode,     open_as<SequenceDecoder>};

}  // namespace colstash::detail::numbers
