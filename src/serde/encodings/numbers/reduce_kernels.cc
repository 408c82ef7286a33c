#include "serde/encodings/numbers/reduce_kernels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/numbers/reduce_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::numbers::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The plain loops here are written so that the compiler vectorises them for each target.

template <class Lane>
Extent exact_extent(const void* values, std::size_t count, std::uint64_t flip) {
  // x86 compares signed lanes more cheaply than unsigned ones.
  using Signed = std::make_signed_t<Lane>;
  const auto* lanes = static_cast<const Signed*>(values);
  const auto to_signed = static_cast<Signed>(flip ^ sign_bit(sizeof(Lane)));
  auto low = static_cast<Signed>(lanes[0] ^ to_signed);
  auto high = low;
  // Two halves at once, so that neither waits for the latency of a comparison.
  const std::size_t half = count / 2;
  const Signed* second = lanes + (count - half);
  auto second_low = static_cast<Signed>(lanes[half] ^ to_signed);
  auto second_high = second_low;
  for (std::size_t i = 0; i < half; ++i) {
    const auto left = static_cast<Signed>(lanes[i] ^ to_signed);
    const auto right = static_cast<Signed>(second[i] ^ to_signed);
    low = std::min(low, left);
    high = std::max(high, left);
    second_low = std::min(second_low, right);
    second_high = std::max(second_high, right);
  }
  return {static_cast<Lane>(std::min(low, second_low) ^ to_signed),
          static_cast<Lane>(std::max(high, second_high) ^ to_signed)};
}

// Most 64-bit lanes lie within 2^31 of the first. Then 32-bit halves, which CPUs compare several
// times as fast, give the answer.
std::optional<Extent> near_extent([[maybe_unused]] const std::uint64_t* lanes,
                                  [[maybe_unused]] std::size_t count,
                                  [[maybe_unused]] std::uint64_t flip) {
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<std::uint64_t> tag;
  const hn::Repartition<std::uint32_t, decltype(tag)> halves;
  constexpr std::uint64_t kHalfMask = 0xFFFF'FFFF;
  const std::size_t step = hn::Lanes(tag);
  const std::uint64_t base = lanes[0] - (kHalfMask + 1) / 2;
  if (count < step || ((lanes[count / 2] - base) | (lanes[count - 1] - base)) > kHalfMask) {
    return std::nullopt;
  }
  const auto offsets_at = [&](std::size_t i) HWY_ATTR {
    return hn::BitCast(halves, hn::Sub(hn::LoadU(tag, lanes + i), hn::Set(tag, base)));
  };
  auto low = offsets_at(count - step);
  auto high = low;
  HWY_UNROLL(4)
  for (std::size_t i = 0; i + step < count; i += step) {
    low = hn::Min(low, offsets_at(i));
    high = hn::Max(high, offsets_at(i));
  }
  const std::uint64_t least = hn::GetLane(hn::MinOfLanes(tag, hn::BitCast(tag, low)));
  const std::uint64_t most = hn::GetLane(hn::MaxOfLanes(tag, hn::BitCast(tag, high)));
  const bool wraps = ((base + least) ^ flip) > ((base + most) ^ flip);
  if (most <= kHalfMask && !wraps) {
    return Extent{base + least, base + most};
  }
#endif
  return std::nullopt;
}

template <class Lane>
Extent extent(const void* values, std::size_t count, std::uint64_t flip) {
  if constexpr (sizeof(Lane) == sizeof(std::uint64_t)) {
    if (const auto near = near_extent(static_cast<const Lane*>(values), count, flip)) {
      return *near;
    }
  }
  return exact_extent<Lane>(values, count, flip);
}

template <class Lane>
Extent exact_float_extent(const void* values, std::size_t count) {
  using Signed = std::make_signed_t<Lane>;
  constexpr Signed kHighest = std::numeric_limits<Signed>::max();
  constexpr auto kInfinity = static_cast<Signed>(infinity_bits(sizeof(Lane)));
  constexpr auto kNanKey = static_cast<Signed>(kInfinity + 1);
  const auto* lanes = static_cast<const Signed*>(values);
  Signed low = kHighest;
  Signed high = -kHighest;
  for (std::size_t i = 0; i < count; ++i) {
    const auto magnitude = static_cast<Signed>(lanes[i] & kHighest);
    const auto negate = static_cast<Signed>(-((lanes[i] < 0) & (magnitude <= kInfinity)));
    const auto key = static_cast<Signed>((magnitude ^ negate) - negate);
    low = std::min(low, key);
    high = std::max(high, key);
  }
  return {static_cast<Lane>(std::min(low, kNanKey)), static_cast<Lane>(std::min(high, kNanKey))};
}

// The CPU compares doubles faster than 64-bit integers. That is exact unless there is a NaN, or a
// bound is so near zero that a CPU set to flush subnormals could have got it wrong.
std::optional<Extent> quick_double_extent(const double* values, std::size_t count) {
  const hn::ScalableTag<double> tag;
  const std::size_t step = hn::Lanes(tag);
  if (count < step) {
    return std::nullopt;
  }
  auto low = hn::LoadU(tag, values + count - step);
  auto high = low;
  auto any_nan = hn::IsNaN(low);
  for (std::size_t i = 0; i + step < count; i += step) {
    const auto some = hn::LoadU(tag, values + i);
    low = hn::Min(low, some);
    high = hn::Max(high, some);
    any_nan = hn::Or(any_nan, hn::IsNaN(some));
  }
  const std::array bounds{hn::GetLane(hn::MinOfLanes(tag, low)),
                          hn::GetLane(hn::MaxOfLanes(tag, high))};
  if (hn::AllFalse(tag, any_nan) && std::isnormal(bounds[0]) && std::isnormal(bounds[1])) {
    const auto bits = std::bit_cast<std::array<std::uint64_t, 2>>(bounds);
    return exact_float_extent<std::uint64_t>(bits.data(), bits.size());
  }
  return std::nullopt;
}

template <class Lane>
Extent float_extent(const void* values, std::size_t count) {
  if constexpr (sizeof(Lane) == sizeof(double)) {
    if (const auto extent = quick_double_extent(static_cast<const double*>(values), count)) {
      return *extent;
    }
  }
  return exact_float_extent<Lane>(values, count);
}

// Signed comparisons are the quick ones, so both sides are shifted by half the lanes' range.
template <std::size_t kCount, class Lane>
HWY_INLINE bool are_outside(const Lane* lanes, Lane start, Lane span) {
  using Signed = std::make_signed_t<Lane>;
  const hn::CappedTag<Signed, kCount> tag;
  const auto shifted = [&](Lane lane) HWY_ATTR {
    return hn::Set(tag, static_cast<Signed>(lane ^ sign_bit(sizeof(Lane))));
  };
  auto outside = hn::FirstN(tag, hn::Lanes(tag));
  HWY_UNROLL(16)
  for (std::size_t i = 0; i < kCount; i += hn::Lanes(tag)) {
    const auto some = hn::LoadU(tag, reinterpret_cast<const Signed*>(lanes + i));
    outside = hn::And(outside, hn::Gt(hn::Sub(some, shifted(start)), shifted(span)));
  }
  return hn::AllTrue(tag, outside);
}

template <class Lane>
void mark(const void* values, std::size_t count, LaneInterval interval,
          std::uint8_t* HWY_RESTRICT out) {
  const auto* lanes = static_cast<const Lane*>(values);
  const auto start = static_cast<Lane>(interval.start);
  const auto span = static_cast<Lane>(interval.span);
  const auto mark_from = [=](std::size_t first, std::size_t some) HWY_ATTR {
    for (std::size_t i = first; i < first + some; ++i) {
      out[i] |= static_cast<std::uint8_t>(static_cast<Lane>(lanes[i] - start) <= span);
    }
  };
  std::size_t done = 0;
  // Narrowing the answers of wide lanes to bytes takes longer than seeing that none is wanted.
  if constexpr (sizeof(Lane) >= sizeof(std::uint32_t)) {
    constexpr std::size_t kGroup = 64;
    for (; done + kGroup <= count; done += kGroup) {
      if (!are_outside<kGroup>(lanes + done, start, span)) {
        mark_from(done, kGroup);
      }
    }
  }
  mark_from(done, count - done);
}

#if HWY_TARGET != HWY_SCALAR
// Of whole vectors, with at most 2^16 lanes in all. Lanes are added as words and never widened: the
// upper halves cannot overflow, and what the wrapped total has beyond them is the sum of the lower
// halves. The halves of a word are two lanes, if those have two bytes.
template <class Lane>
LaneSum sum_vectors(const Lane* lanes, std::size_t count, Lane flip) {
  using Word = std::conditional_t<sizeof(Lane) == 2, std::uint32_t,
                                  std::conditional_t<sizeof(Lane) == 1, std::uint64_t, Lane>>;
  constexpr int kHalf = 4 * sizeof(Word);
  const hn::ScalableTag<Lane> tag;
  const hn::Repartition<Word, decltype(tag)> words;
  auto wrapped = hn::Zero(words);
  auto upper = hn::Zero(words);
  HWY_UNROLL(4)
  for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
    const auto some = hn::Xor(hn::LoadU(tag, lanes + i), hn::Set(tag, flip));
    if constexpr (sizeof(Lane) == 1) {
      wrapped = hn::Add(wrapped, hn::SumsOf8(some));
    } else {
      wrapped = hn::Add(wrapped, hn::BitCast(words, some));
      upper = hn::Add(upper, hn::ShiftRight<kHalf>(hn::BitCast(words, some)));
    }
  }
  const Word uppers = hn::GetLane(hn::SumOfLanes(words, upper));
  const Word lowers = hn::GetLane(hn::SumOfLanes(words, wrapped)) - (uppers << kHalf);
  return (LaneSum{uppers} << (sizeof(Lane) == 2 ? 0 : kHalf)) + lowers;
}
#endif

template <class Lane>
LaneSum sum(const void* values, std::size_t count, std::uint64_t flip) {
  const auto* lanes = static_cast<const Lane*>(values);
  LaneSum total = 0;
  std::size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr std::size_t kBatch = 65536;
  const std::size_t whole = count - count % hn::Lanes(hn::ScalableTag<Lane>());
  for (; done < whole; done = std::min(whole, done + kBatch)) {
    total += sum_vectors(lanes + done, std::min(whole - done, kBatch), static_cast<Lane>(flip));
  }
#endif
  for (; done < count; ++done) {
    total += static_cast<Lane>(lanes[done] ^ flip);
  }
  return total;
}

template <class Lane>
HWY_INLINE double to_double(Lane bits) {
  if constexpr (sizeof(Lane) == 8) {
    return std::bit_cast<double>(bits);
  } else if constexpr (sizeof(Lane) == 4) {
    return std::bit_cast<float>(bits);
  } else {
    const std::uint64_t exponent = (bits >> 10) & 0x1FU;
    const std::uint64_t fraction = bits & 0x3FFU;
    const std::uint64_t rebiased = exponent == 0x1F ? 0x7FF : exponent + 1023 - 15;
    const double magnitude = exponent == 0 ? static_cast<double>(fraction) * 0x1p-24
                                           : std::bit_cast<double>(rebiased << 52 | fraction << 42);
    return (bits >> 15) != 0 ? -magnitude : magnitude;
  }
}

template <class Lane>
double float_sum(const void* values, std::size_t count) {
  constexpr std::size_t kChains = 16;
  const auto* lanes = static_cast<const Lane*>(values);
  std::array<double, kChains> chains{};
  std::size_t done = 0;
  for (; done + kChains <= count; done += kChains) {
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < kChains; ++i) {
      chains[i] += to_double(lanes[done + i]);
    }
  }
  double total = 0;
  for (; done < count; ++done) {
    total += to_double(lanes[done]);
  }
  for (const double chain : chains) {
    total += chain;
  }
  return total;
}

template <class Lane>
double float_sum_of_runs(const void* values, Positions lasts) {
  const auto* lanes = static_cast<const Lane*>(values);
  double total = to_double(lanes[0]) * (lasts[0] + 1);
  alignas(64) std::array<std::uint64_t, 1024> products;
  for (std::size_t first = 1; first < lasts.size(); first += products.size()) {
    const std::size_t count = std::min(products.size(), lasts.size() - first);
    HWY_UNROLL(2)
    for (std::size_t i = 0; i < count; ++i) {
      const auto length = static_cast<std::int32_t>(lasts[first + i] - lasts[first + i - 1]);
      products[i] = std::bit_cast<std::uint64_t>(to_double(lanes[first + i]) * length);
    }
    total += float_sum<std::uint64_t>(products.data(), count);
  }
  return total;
}

// Seen from either end of the interval, every lane outside it is further off than those inside.
template <class Lane>
Inliers inliers(const void* values, std::size_t count, LaneInterval interval) {
  using Counter = std::conditional_t<sizeof(Lane) == 1, std::uint16_t, Lane>;
  const auto* lanes = static_cast<const Lane*>(values);
  const auto start = static_cast<Lane>(interval.start);
  const auto span = static_cast<Lane>(interval.span);
  Counter inside = 0;
  Lane from_start = span;
  Lane from_end = span;
  for (std::size_t i = 0; i < count; ++i) {
    const auto offset = static_cast<Lane>(lanes[i] - start);
    inside = static_cast<Counter>(inside + (offset <= span ? 1 : 0));
    from_start = std::min(from_start, offset);
    from_end = std::min(from_end, static_cast<Lane>(span - offset));
  }
  return {inside,
          {static_cast<Lane>(start + from_start), static_cast<Lane>(start + span - from_end)}};
}

template <class Lane>
std::size_t count_equal(const void* values, std::size_t count, std::uint64_t lane) {
  const hn::ScalableTag<Lane> tag;
  const auto* lanes = static_cast<const Lane*>(values);
  const auto wanted = static_cast<Lane>(lane);
  std::size_t equal = 0;
  std::size_t i = 0;
  for (; i + hn::Lanes(tag) <= count; i += hn::Lanes(tag)) {
    equal += hn::CountTrue(tag, hn::Eq(hn::LoadU(tag, lanes + i), hn::Set(tag, wanted)));
  }
  return equal + static_cast<std::size_t>(std::count(lanes + i, lanes + count, wanted));
}

template <class Lane>
std::size_t count_breaks(const void* values, std::size_t count, std::uint64_t step) {
  const hn::ScalableTag<Lane> tag;
  const auto* lanes = static_cast<const Lane*>(values);
  const auto wanted = static_cast<Lane>(step);
  std::size_t steps = 0;
  std::size_t i = 1;
  for (; i + hn::Lanes(tag) <= count; i += hn::Lanes(tag)) {
    const auto gaps = hn::Sub(hn::LoadU(tag, lanes + i), hn::LoadU(tag, lanes + i - 1));
    steps += hn::CountTrue(tag, hn::Eq(gaps, hn::Set(tag, wanted)));
  }
  for (; i < count; ++i) {
    steps += static_cast<Lane>(lanes[i] - lanes[i - 1]) == wanted ? 1 : 0;
  }
  return count - 1 - steps;
}

template <class Lane>
constexpr ReduceKernels kKernels{extent<Lane>,  float_extent<Lane>, mark<Lane>,
                                 sum<Lane>,     float_sum<Lane>,    float_sum_of_runs<Lane>,
                                 inliers<Lane>, count_equal<Lane>,  count_breaks<Lane>};

const ReduceKernels* select_reduce(std::size_t width) {
  return with_lane(width, []<class Lane>(Lane) { return &kKernels<Lane>; });
}

}  // namespace
}  // namespace colstash::detail::numbers::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::numbers {

HWY_EXPORT(select_reduce);

const ReduceKernels& reduce_kernels(std::size_t width) {
  return *HWY_DYNAMIC_DISPATCH(select_reduce)(width);
}

}  // namespace colstash::detail::numbers
#endif
