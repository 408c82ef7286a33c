#include "serde/encodings/numbers/find_kernels.h"

#include <algorithm>

#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/numbers/find_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::numbers::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Each test looks at a vector of lanes, or with a one-lane tag at a single one.

template <class Lane>
struct Outside {
  const Lane* lanes;
  LaneInterval interval;

  template <class Tag>
  HWY_INLINE auto operator()(Tag tag, std::size_t i) const {
    const auto offsets =
        hn::Sub(hn::LoadU(tag, lanes + i), hn::Set(tag, static_cast<Lane>(interval.start)));
    return hn::Gt(offsets, hn::Set(tag, static_cast<Lane>(interval.span)));
  }
};

template <class Lane>
struct Unequal {
  const Lane* left;
  const Lane* right;

  template <class Tag>
  HWY_INLINE auto operator()(Tag tag, std::size_t i) const {
    return hn::Not(hn::Eq(hn::LoadU(tag, left + i), hn::LoadU(tag, right + i)));
  }
};

// Whether three lanes of a pattern are in place: the first, the last and one between.
template <class Lane>
struct Anchored {
  const Lane* lanes;
  const Lane* pattern;
  std::size_t between;
  std::size_t last;

  template <class Tag>
  HWY_INLINE auto operator()(Tag tag, std::size_t i) const {
    const auto in_place = [&](std::size_t offset) HWY_ATTR {
      return hn::Eq(hn::LoadU(tag, lanes + i + offset), hn::Set(tag, pattern[offset]));
    };
    return hn::And(hn::And(in_place(0), in_place(between)), in_place(last));
  }
};

constexpr std::size_t kGroup = 64;

template <class Tag, class Mask>
HWY_INLINE std::uint64_t bits_of(Tag tag, Mask mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(tag, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

template <class Lane, class Test>
HWY_INLINE std::uint64_t test_whole_group(const Test& test, std::size_t begin) {
  const hn::CappedTag<Lane, kGroup> tag;
  std::uint64_t hits = 0;
#if HWY_TARGET == HWY_AVX2
  // Highway would take the bits of 16-bit lanes with `pext`, which is very slow on AMD before
  // Zen 3.
  if constexpr (sizeof(Lane) == 2) {
    const hn::Repartition<std::uint8_t, decltype(tag)> bytes;
    HWY_UNROLL(2)
    for (std::size_t i = 0; i < kGroup; i += hn::Lanes(bytes)) {
      const auto lower = hn::BitCast(bytes, hn::VecFromMask(tag, test(tag, begin + i)));
      const auto upper =
          hn::BitCast(bytes, hn::VecFromMask(tag, test(tag, begin + i + hn::Lanes(tag))));
      hits |= bits_of(bytes, hn::MaskFromVec(hn::ConcatEven(bytes, upper, lower))) << i;
    }
    return hits;
  }
#endif
  HWY_UNROLL(4)
  for (std::size_t i = 0; i < kGroup; i += hn::Lanes(tag)) {
    hits |= bits_of(tag, test(tag, begin + i)) << i;
  }
  return hits;
}

// One bit for each lane of the group from `begin`, cut short at `count`.
template <class Lane, class Test>
HWY_INLINE std::uint64_t test_group(const Test& test, std::size_t begin, std::size_t count) {
  if (begin + kGroup <= count) {
    return test_whole_group<Lane>(test, begin);
  }
  const hn::CappedTag<Lane, 1> tag;
  std::uint64_t hits = 0;
  for (std::size_t i = 0; begin + i < count; ++i) {
    hits |= std::uint64_t{hn::CountTrue(tag, test(tag, begin + i))} << i;
  }
  return hits;
}

template <class Lane, class Test>
HWY_INLINE std::size_t list(const Test& test, std::size_t count, std::size_t first,
                            std::uint32_t* HWY_RESTRICT out) {
  std::size_t found = 0;
  for (std::size_t begin = 0; begin < count; begin += kGroup) {
    for (auto hits = test_group<Lane>(test, begin, count); hits != 0; hits &= hits - 1) {
      out[found++] = static_cast<std::uint32_t>(first + begin + std::countr_zero(hits));
    }
  }
  return found;
}

template <class Lane>
std::size_t outside(const void* values, std::size_t count, LaneInterval interval, std::size_t first,
                    std::uint32_t* out) {
  return list<Lane>(Outside<Lane>{static_cast<const Lane*>(values), interval}, count, first, out);
}

template <class Lane>
std::size_t unequal(const void* left, const void* right, std::size_t count, std::size_t first,
                    std::uint32_t* out) {
  const Unequal<Lane> test{static_cast<const Lane*>(left), static_cast<const Lane*>(right)};
  return list<Lane>(test, count, first, out);
}

template <class Lane>
void mark_unequal(const void* left, const void* right, std::size_t count, std::uint8_t* bits) {
  const Unequal<Lane> test{static_cast<const Lane*>(left), static_cast<const Lane*>(right)};
  for (std::size_t begin = 0; begin <= count; begin += kGroup) {
    store(bits + begin / 8, test_group<Lane>(test, begin, count));
  }
}

template <class Lane>
std::size_t search(const void* values, std::size_t count, const void* pattern, std::size_t length) {
  const auto* lanes = static_cast<const Lane*>(values);
  const auto* wanted = static_cast<const Lane*>(pattern);
  // A lane that differs from the first keeps runs of one value from passing.
  const Lane* change =
      std::find_if(wanted, wanted + length - 1, [&](Lane lane) { return lane != wanted[0]; });
  const auto offset = static_cast<std::size_t>(change - wanted);
  const Anchored<Lane> test{lanes, wanted, offset + 1 < length ? offset : length / 2, length - 1};
  for (std::size_t begin = 0; begin < count; begin += kGroup) {
    for (auto hits = test_group<Lane>(test, begin, count); hits != 0; hits &= hits - 1) {
      const std::size_t position = begin + std::countr_zero(hits);
      if (std::equal(wanted, wanted + length, lanes + position)) {
        return position;
      }
    }
  }
  return count;
}

template <class Lane>
constexpr FindKernels kKernels{outside<Lane>, unequal<Lane>, mark_unequal<Lane>, search<Lane>};

const FindKernels* select_find(std::size_t width) {
  return with_lane(width, []<class Lane>(Lane) { return &kKernels<Lane>; });
}

}  // namespace
}  // namespace colstash::detail::numbers::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::numbers {

HWY_EXPORT(select_find);

const FindKernels& find_kernels(std::size_t width) {
  return *HWY_DYNAMIC_DISPATCH(select_find)(width);
}

}  // namespace colstash::detail::numbers
#endif
