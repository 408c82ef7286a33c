// The difference of each value from the one before.
#include "serde/encodings/numbers/decoder.h"
#include "serde/encodings/numbers/derived.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/reduce_kernels.h"

namespace colstash::detail::numbers {
namespace {

constexpr EncodingSet kForDifferences = set_of(Id::patched, Id::runs, Id::sparse, Id::repeats);

class DeltaDecoder final : public TiledDecoder {
 public:
  DeltaDecoder(Shape shape, std::uint64_t start, std::unique_ptr<NumberDecoder> differences)
      : TiledDecoder(shape),
        start_(start),
        previous_(start),
        differences_(std::move(differences)) {}

  void read(std::size_t begin, std::size_t count, void* out) override {
    seek(begin);
    for_each_tile(count, width(), [&](std::size_t first, std::size_t some) {
      read_next(some, advance(out, first, width()));
    });
  }
  std::string describe() const override { return described(kDelta, differences_->describe()); }

 private:
  void read_next(std::size_t count, void* out) {
    differences_->read(next_, count, out);
    previous_ = map_kernels(width()).accumulate(out, count, previous_);
    next_ += count;
  }

  void seek(std::size_t position) {
    if (position < next_) {
      next_ = 0;
      previous_ = start_;
    }
    Tile tile;
    for_each_tile(position - next_, width(), [&](std::size_t, std::size_t some) {
      differences_->read(next_, some, tile.data());
      previous_ += static_cast<std::uint64_t>(reduce_kernels(width()).sum(tile.data(), some, 0));
      next_ += some;
    });
  }

  std::uint64_t start_;
  std::size_t next_ = 0;
  std::uint64_t previous_;  // the value before next_
  std::unique_ptr<NumberDecoder> differences_;
};

// The first difference is a copy of the second, so that it does not stand out.
OwnedLanes differences_of(const Numbers& numbers, Reservation* scratch) {
  const std::size_t width = numbers.type.width;
  OwnedLanes differences(signed_type(width), numbers.count, scratch);
  map_kernels(width).differences(numbers.values, numbers.count,
                                 advance(differences.data(), 1, width));
  set_lane(differences.data(), 0, width,
           numbers.count > 1 ? lane_at(differences.data(), 1, width) : 0);
  return differences;
}

double estimate(const Sample& sample, const Choice& choice, double /*ceiling*/) {
  const std::size_t width = sample.type.width;
  OwnedLanes differences = differences_of(sample, choice.scratch);
  if (sample.count < sample.population) {
    // The jumps between the sample's windows are not in the stream.
    for (std::size_t i = Sample::kWindow; i < sample.count; i += Sample::kWindow) {
      set_lane(differences.data(), i, width, lane_at(differences.data(), i - 1, width));
    }
  }
  return estimate_derived({differences.view()}, static_cast<double>(sample.population),
                          choice.child(0, kForDifferences));
}

bool encode(const Input& input, const Choice& choice, Buffer& out) {
  const std::size_t width = input.type.width;
  OwnedLanes differences = differences_of(input, choice.scratch);
  write_lane(out, lane_at(input.values, 0, width) - lane_at(differences.data(), 0, width), width);
  write_derived(std::move(differences), choice.child(0, kForDifferences), out);
  return true;
}

std::unique_ptr<NumberDecoder> open(ByteReader& payload, Shape shape,
                                    const DecodeOptions& options) {
  const std::uint64_t start = read_lane(payload, shape.type.width);
  return std::make_unique<DeltaDecoder>(
      shape, start, open_derived(payload, {signed_type(shape.type.width), shape.count}, options));
}

}  // namespace

const Encoding kDelta{Id::delta, "delta", fits_lane, 0.5, estimate, encode, open};

}  // namespace colstash::detail::numbers
