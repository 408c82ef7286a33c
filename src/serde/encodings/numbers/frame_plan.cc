#include "serde/encodings/numbers/frame_plan.h"

#include <algorithm>

#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/reduce_kernels.h"
#include "serde/encodings/numbers/tile.h"

namespace colstash::detail::numbers {
namespace {

// A patch costs its position, and a little more for the time it takes, beyond its upper bits.
constexpr std::size_t kPatchBits = 8 + 3;

std::uint64_t median(std::uint64_t first, std::uint64_t second, std::uint64_t third) {
  return std::clamp(third, std::min(first, second), std::max(first, second));
}

// Tukey's ninther: a value that is seldom an outlier.
template <class Lane>
std::uint64_t typical(const void* offsets, std::size_t count) {
  const auto at = [&](std::size_t i) -> std::uint64_t {
    return load<Lane>(advance(offsets, (2 * i + 1) * count / 18, sizeof(Lane)));
  };
  return median(median(at(0), at(3), at(6)), median(at(1), at(4), at(7)),
                median(at(2), at(5), at(8)));
}

}  // namespace

// Halves a window around a typical value, and shrinks it to what it then holds, until too many
// values fall outside.
FramePlan plan_frame(const Numbers& frame) {
  const Extent extent = extent_of(frame);
  const std::uint64_t range = spread(extent, frame.type.width);
  const unsigned all_bits = bits_for(range);
  FramePlan best{{extent.low, all_bits}, 0, all_bits * frame.count};
  if (range == 0) {
    return best;
  }

  Tile offsets;
  const std::size_t width = width_for(range);
  map_kernels(frame.type.width)
      .narrow(frame.values, frame.count, {extent.low, 1}, width, offsets.data());
  const std::uint64_t centre = with_lane(
      width, [&]<class Lane>(Lane) { return typical<Lane>(offsets.data(), frame.count); });

  const ReduceKernels& kernels = reduce_kernels(width);
  for (Extent window{0, range}; window.low != window.high;) {
    const std::uint64_t span = low_bits(bits_for(window.high - window.low) - 1);
    const std::uint64_t start =
        std::clamp(centre - std::min(centre, span / 2), window.low, window.high - span);
    const Inliers inliers = kernels.inliers(offsets.data(), frame.count, {start, span});
    const std::size_t patches = frame.count - inliers.count;
    if (patches > frame.count / 4) {
      break;
    }
    window = inliers.extent;
    const unsigned bits = bits_for(window.high - window.low);
    const std::size_t cost = bits * frame.count + patches * (kPatchBits + all_bits - bits);
    if (cost < best.cost) {
      best = {{extent.low + window.low, bits}, patches, cost};
    }
  }
  return best;
}

}  // namespace colstash::detail::numbers
