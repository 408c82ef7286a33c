// The difference of each value from the one before.
#include <algorithm>

#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/running_totals.h"

namespace colstash::detail::numbers {
namespace {

constexpr EncodingSet kForDifferences = kPackings | set_of(Id::runs, Id::sparse, Id::repeats);
// Beyond the toll, for each byte of a lane.
constexpr double kNanosecondsPerLaneByte = 0.02;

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

// Whether most differences are nearer to the one before than to zero, as in a smooth series.
bool change_slowly(const Numbers& differences) {
  constexpr std::size_t kPolled = 64;
  const std::size_t width = differences.type.width;
  const auto magnitude = [&](std::uint64_t lane) {
    return std::min(lane & lane_mask(width), (0 - lane) & lane_mask(width));
  };
  const std::size_t stride = (differences.count - 1) / kPolled;
  std::size_t nearer = 0;
  std::size_t further = 0;
  for (std::size_t i = 0; i < kPolled && stride != 0; ++i) {
    const std::size_t position = i * stride + i % stride;
    const std::uint64_t later = lane_at(differences.values, position + 1, width);
    const std::uint64_t change = magnitude(later - lane_at(differences.values, position, width));
    nearer += change < magnitude(later) ? 1 : 0;
    further += change > magnitude(later) ? 1 : 0;
  }
  return nearer > further;
}

// The jumps between the sample's windows are not in the stream.
OwnedLanes sampled_differences(const Numbers& numbers, const Sample& sample, Reservation* scratch) {
  const std::size_t width = sample.type.width;
  OwnedLanes differences = differences_of(numbers, scratch);
  if (sample.count < sample.population) {
    for (std::size_t i = Sample::kWindow; i + 1 < sample.count; i += Sample::kWindow) {
      set_lane(differences.data(), i, width, lane_at(differences.data(), i + 1, width));
    }
  }
  return differences;
}

double estimate(const Sample& sample, const Choice& choice, double /*ceiling*/) {
  const auto population = static_cast<double>(sample.population);
  const Choice inner = choice.child(0, kForDifferences);
  const OwnedLanes first = sampled_differences(sample, sample, choice.scratch);
  const double adding = bytes_worth(kNanosecondsPerLaneByte * sample.type.width * population);
  const double once = estimate_derived({first.view()}, population, inner) + adding;
  if (!change_slowly(first.view())) {
    return once;
  }
  const OwnedLanes second = sampled_differences(first.view(), sample, choice.scratch);
  return std::min(once, estimate_derived({second.view()}, population, inner) + 2 * adding +
                            bytes_worth(kDelta.toll * population));
}

bool encode(const Input& input, const Choice& choice, Buffer& out) {
  const std::size_t width = input.type.width;
  OwnedLanes differences = differences_of(input, choice.scratch);
  const std::uint64_t start =
      lane_at(input.values, 0, width) - lane_at(differences.data(), 0, width);
  const EncodingSet again = change_slowly(differences.view()) ? set_of(Id::delta) : 0;
  write_lane(out, start, width);
  write_derived_steps(std::move(differences), input.values, start,
                      choice.child(0, kForDifferences | again), out);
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

// Most of the toll is for fetching one row in a thousand, each added up from its restart point.
const Encoding kDelta{Id::delta, "delta", fits_lane, 0.35, estimate, encode, open};

}  // namespace colstash::detail::numbers
