// The difference of each value from the one before.
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/running_totals.h"

namespace colstash::detail::numbers {
namespace {

constexpr EncodingSet kForDifferences = kPackings | set_of(Id::runs, Id::sparse, Id::repeats);

class DeltaDecoder final : public RunningTotals {
 public:
  using RunningTotals::RunningTotals;

  std::string describe() const override { return described(kDelta, RunningTotals::describe()); }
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
  const std::uint64_t start =
      lane_at(input.values, 0, width) - lane_at(differences.data(), 0, width);
  write_lane(out, start, width);
  write_derived_steps(std::move(differences), input.values, start, choice.child(0, kForDifferences),
                      out);
  return true;
}

std::unique_ptr<NumberDecoder> open(ByteReader& payload, Shape shape,
                                    const DecodeOptions& options) {
  const std::uint64_t start = read_lane(payload, shape.type.width);
  Steps differences =
      open_derived_steps(payload, {signed_type(shape.type.width), shape.count}, options);
  return std::make_unique<DeltaDecoder>(shape, start, std::move(differences), options);
}

}  // namespace

const Encoding kDelta{Id::delta, "delta", fits_lane, 0.5, estimate, encode, open};

}  // namespace colstash::detail::numbers
