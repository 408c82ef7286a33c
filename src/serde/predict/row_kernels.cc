#include "serde/predict/row_kernels.h"

#include <algorithm>
#include <array>

#include "serde/encodings/numbers/lanes.h"
#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/predict/row_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::predict::HWY_NAMESPACE {
namespace {

// The plain loops here are written so that the compiler vectorises them for each target.

template <class Lane>
void to_keys(const void* HWY_RESTRICT lanes, std::size_t count, std::uint64_t low, std::size_t keys,
             std::uint16_t* HWY_RESTRICT out) {
  const auto last = static_cast<Lane>(std::min(keys - 1, numbers::lane_mask(sizeof(Lane))));
  const auto first = static_cast<Lane>(low);
  for (std::size_t i = 0; i < count; ++i) {
    const auto key = static_cast<Lane>(static_cast<const Lane*>(lanes)[i] - first);
    out[i] = static_cast<std::uint16_t>((key < last ? key : last) + 1);
  }
}

template <class Lane>
void to_integers(const void* HWY_RESTRICT lanes, std::size_t count, std::uint64_t flip,
                 std::uint64_t base, std::uint64_t* HWY_RESTRICT out) {
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = static_cast<Lane>(static_cast<const Lane*>(lanes)[i] ^ static_cast<Lane>(flip)) - base;
  }
}

template <class Lane>
void add_multiples(const std::uint64_t* HWY_RESTRICT integers, std::size_t count,
                   std::uint64_t factor, void* HWY_RESTRICT lanes) {
  auto* sums = static_cast<Lane*>(lanes);
  if (factor == 1) {
    for (std::size_t i = 0; i < count; ++i) {
      sums[i] = static_cast<Lane>(sums[i] + integers[i]);
    }
    return;
  }
  for (std::size_t i = 0; i < count; ++i) {
    sums[i] = static_cast<Lane>(sums[i] + integers[i] * factor);
  }
}

template <class Lane>
void look_up_few(const void* table, const std::uint16_t* HWY_RESTRICT keys, std::size_t count,
                 void* HWY_RESTRICT out) {
  const auto lanes = load<std::array<Lane, kFewKeys>>(table);
  for (std::size_t i = 0; i < count; ++i) {
    const auto key = static_cast<Lane>(keys[i]);
    const auto odd = static_cast<Lane>(0 - (key & 1));
    const auto low = static_cast<Lane>((lanes[1] & odd) | (lanes[0] & ~odd));
    const auto high = static_cast<Lane>((lanes[3] & odd) | (lanes[2] & ~odd));
    static_cast<Lane*>(out)[i] = key < 2 ? low : high;
  }
}

template <class Lane>
void add_constant(std::uint64_t constant, std::size_t count, void* lanes) {
  auto* sums = static_cast<Lane*>(lanes);
  for (std::size_t i = 0; i < count; ++i) {
    sums[i] = static_cast<Lane>(sums[i] + static_cast<Lane>(constant));
  }
}

template <class Lane>
constexpr RowKernels kKernels{to_keys<Lane>, to_integers<Lane>, add_multiples<Lane>,
                              look_up_few<Lane>, add_constant<Lane>};

const RowKernels* select_rows(std::size_t width) {
  return numbers::with_lane(width, []<class Lane>(Lane) { return &kKernels<Lane>; });
}

}  // namespace
}  // namespace colstash::detail::predict::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::predict {

HWY_EXPORT(select_rows);

const RowKernels& row_kernels(std::size_t width) {
  return *HWY_DYNAMIC_DISPATCH(select_rows)(width);
}

}  // namespace colstash::detail::predict
#endif
