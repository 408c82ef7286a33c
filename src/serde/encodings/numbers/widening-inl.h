// Widens lanes to 8 bytes in registers. Kernels include it once for each SIMD target.
#if defined(COLSTASH_WIDENING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COLSTASH_WIDENING_INL_H
#undef COLSTASH_WIDENING_INL_H
#else
#define COLSTASH_WIDENING_INL_H
#endif

#include "serde/encodings/simd_targets.h"

#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "serde/encodings/numbers/map_kernels.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace colstash::detail::numbers::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using WideTag = hn::CappedTag<std::uint64_t, 4>;
inline constexpr std::size_t kWideLanes = hn::MaxLanes(WideTag());

/// Which narrow byte goes to each place, when 16 are widened. The top bit makes a zero.
template <class Narrow>
static constexpr auto kWidening = [] {
  std::array<std::uint8_t, 16 / sizeof(Narrow) * 8> places{};
  for (std::size_t i = 0; i < places.size(); ++i) {
    places[i] =
        i % 8 < sizeof(Narrow) ? static_cast<std::uint8_t>(i / 8 * sizeof(Narrow) + i % 8) : 0x80;
  }
  return places;
}();

/// It takes one shuffle for each vector, where the compiler widens in steps.
template <class Narrow, class Map>
HWY_INLINE std::size_t map_widened(const Narrow* narrow, std::size_t count, Map map,
                                   std::uint64_t* out) {
  constexpr std::size_t kStep = 16 / sizeof(Narrow);
  const WideTag tag;
  const hn::Repartition<std::uint8_t, WideTag> bytes;
  std::size_t done = 0;
  for (; done + kStep <= count; done += kStep) {
    const auto some = hn::LoadDup128(bytes, reinterpret_cast<const std::uint8_t*>(narrow + done));
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < kStep; i += hn::Lanes(tag)) {
      const auto places = hn::LoadU(bytes, &kWidening<Narrow>[i * sizeof(*out)]);
      hn::StoreU(map(hn::BitCast(tag, hn::TableLookupBytesOr0(some, places))), tag, out + done + i);
    }
  }
  return done;
}

/// Writes what `finish` makes of the line at each of the first lanes. Returns how many it did.
template <class Narrow, class Finish>
HWY_INLINE std::size_t widen_to_64(const Narrow* narrow, std::size_t count, Line line,
                                   Finish finish, std::uint64_t* out) {
  const auto base = hn::Set(WideTag(), line.base);
  if (line.factor == 1) {
    return map_widened(
        narrow, count, [=](auto wide) HWY_ATTR { return finish(hn::Add(wide, base)); }, out);
  }
  const hn::Repartition<std::uint32_t, WideTag> halves;
  const auto times = [=](auto wide, std::uint64_t factor) HWY_ATTR {
    return hn::MulEven(hn::BitCast(halves, wide),
                       hn::Set(halves, static_cast<std::uint32_t>(factor)));
  };
  const auto scale = [=](auto wide)
                         HWY_ATTR { return finish(hn::Add(times(wide, line.factor), base)); };
  const auto scale_far = [=](auto wide) HWY_ATTR {
    const auto upper = hn::ShiftLeft<32>(times(wide, line.factor >> 32));
    return finish(hn::Add(hn::Add(times(wide, line.factor), upper), base));
  };
  return line.factor >> 32 == 0 ? map_widened(narrow, count, scale, out)
                                : map_widened(narrow, count, scale_far, out);
}

}  // namespace colstash::detail::numbers::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
#endif
