#include "serde/encodings/numbers/map_kernels.h"

#include <algorithm>
#include <array>

#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/numbers/map_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::numbers::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The plain loops here are written so that the compiler vectorises them for each target.

// Lanes narrower than int would be promoted to it, and could overflow when multiplied.
template <class Lane>
HWY_INLINE Lane times(Lane left, Lane right) {
  return static_cast<Lane>(std::common_type_t<Lane, unsigned>{left} * right);
}

template <class Lane>
void fill(Line line, std::size_t count, void* out) {
  auto* lanes = static_cast<Lane*>(out);
  auto next = static_cast<Lane>(line.base);
  for (std::size_t i = 0; i < count; ++i) {
    lanes[i] = next;
    next = static_cast<Lane>(next + static_cast<Lane>(line.factor));
  }
}

#if HWY_TARGET != HWY_SCALAR
// Which narrow byte goes to each place, when 16 are widened. The top bit makes a zero.
template <class Lane, class Narrow>
constexpr auto kWidening = [] {
  std::array<std::uint8_t, 16 / sizeof(Narrow) * sizeof(Lane)> places{};
  for (std::size_t i = 0; i < places.size(); ++i) {
    const std::size_t byte = i % sizeof(Lane);
    places[i] = byte < sizeof(Narrow)
                    ? static_cast<std::uint8_t>(i / sizeof(Lane) * sizeof(Narrow) + byte)
                    : 0x80;
  }
  return places;
}();

// Returns how many it did. It takes one shuffle for each vector, where the compiler widens in
// steps.
template <class Narrow, class Scale>
HWY_INLINE std::size_t widen_vectors(const Narrow* narrow, std::size_t count, std::uint64_t base,
                                     Scale scale, std::uint64_t* out) {
  constexpr std::size_t kStep = 16 / sizeof(Narrow);
  const hn::CappedTag<std::uint64_t, 4> tag;
  const hn::Repartition<std::uint8_t, decltype(tag)> bytes;
  std::size_t done = 0;
  for (; done + kStep <= count; done += kStep) {
    const auto some = hn::LoadDup128(bytes, reinterpret_cast<const std::uint8_t*>(narrow + done));
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < kStep; i += hn::Lanes(tag)) {
      const auto places = hn::LoadU(bytes, &kWidening<std::uint64_t, Narrow>[i * sizeof(*out)]);
      const auto wide = hn::BitCast(tag, hn::TableLookupBytesOr0(some, places));
      hn::StoreU(hn::Add(scale(wide), hn::Set(tag, base)), tag, out + done + i);
    }
  }
  return done;
}

template <class Narrow>
std::size_t widen_to_64(const Narrow* narrow, std::size_t count, Line line, std::uint64_t* out) {
  if (line.factor == 1) {
    return widen_vectors(narrow, count, line.base, [](auto wide) HWY_ATTR { return wide; }, out);
  }
  const hn::CappedTag<std::uint32_t, 8> halves;
  const auto factor = hn::Set(halves, static_cast<std::uint32_t>(line.factor));
  const auto scale = [&](auto wide)
                         HWY_ATTR { return hn::MulEven(hn::BitCast(halves, wide), factor); };
  return line.factor >> 32 == 0 ? widen_vectors(narrow, count, line.base, scale, out) : 0;
}
#endif

template <class Lane, class Narrow>
void widen_from(const Narrow* HWY_RESTRICT narrow, std::size_t count, Line line,
                Lane* HWY_RESTRICT out) {
  const auto base = static_cast<Lane>(line.base);
  const auto factor = static_cast<Lane>(line.factor);
  std::size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(Lane) == sizeof(std::uint64_t) && sizeof(Narrow) < sizeof(Lane)) {
    done = widen_to_64(narrow, count, line, out);
  }
#endif
  if (factor == 1) {
    for (std::size_t i = done; i < count; ++i) {
      out[i] = static_cast<Lane>(base + narrow[i]);
    }
  } else {
    for (std::size_t i = done; i < count; ++i) {
      out[i] = static_cast<Lane>(base + times<Lane>(narrow[i], factor));
    }
  }
}

template <class Lane>
void widen(const void* narrow, std::size_t narrow_width, std::size_t count, Line line, void* out) {
  with_lane(narrow_width, [&]<class Narrow>(Narrow) {
    if constexpr (sizeof(Narrow) <= sizeof(Lane)) {
      widen_from(static_cast<const Narrow*>(narrow), count, line, static_cast<Lane*>(out));
    }
  });
}

template <class Lane, class Narrow>
void narrow_to(const Lane* HWY_RESTRICT lanes, std::size_t count, Line line,
               Narrow* HWY_RESTRICT out) {
  const auto base = static_cast<Lane>(line.base);
  if (line.factor == 1) {
    for (std::size_t i = 0; i < count; ++i) {
      out[i] = static_cast<Narrow>(lanes[i] - base);
    }
    return;
  }
  const int twos = std::countr_zero(line.factor);
  const auto inverse = static_cast<Narrow>(inverse_of(line.factor >> twos));
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = times(static_cast<Narrow>(static_cast<Lane>(lanes[i] - base) >> twos), inverse);
  }
}

template <class Lane>
void narrow(const void* values, std::size_t count, Line line, std::size_t narrow_width, void* out) {
  with_lane(narrow_width, [&]<class Narrow>(Narrow) {
    if constexpr (sizeof(Narrow) <= sizeof(Lane)) {
      narrow_to(static_cast<const Lane*>(values), count, line, static_cast<Narrow*>(out));
    }
  });
}

template <class Lane>
void differences(const void* values, std::size_t count, void* HWY_RESTRICT out) {
  const auto* lanes = static_cast<const Lane*>(values);
  for (std::size_t i = 1; i < count; ++i) {
    static_cast<Lane*>(out)[i - 1] = static_cast<Lane>(lanes[i] - lanes[i - 1]);
  }
}

#if HWY_TARGET != HWY_SCALAR
// Adds to each lane all those before it in its block of 128 bits.
template <std::size_t kShift = 1, class Tag, class Vector>
HWY_INLINE Vector accumulate_blocks(Tag tag, Vector lanes) {
  if constexpr (kShift * sizeof(hn::TFromD<Tag>) < 16) {
    return accumulate_blocks<2 * kShift>(tag,
                                         hn::Add(lanes, hn::ShiftLeftLanes<kShift>(tag, lanes)));
  } else {
    return lanes;
  }
}

// Returns how many it did. Moving lanes between blocks is slow, so it is done once for a vector.
template <class Lane>
std::size_t accumulate_vectors(Lane* lanes, std::size_t count, Lane start) {
  const hn::CappedTag<Lane, 32 / sizeof(Lane)> tag;
  // Byte indices that copy the last lane of a block to all of them.
  constexpr auto kLastLane = static_cast<Lane>(0x0F0E'0D0C'0B0A'0908U >> (64 - 8 * sizeof(Lane)));
  auto carry = hn::Set(tag, start);
  std::size_t done = 0;
  HWY_UNROLL(2)
  for (; done + hn::Lanes(tag) <= count; done += hn::Lanes(tag)) {
    auto sums = accumulate_blocks(tag, hn::LoadU(tag, lanes + done));
    auto total = hn::TableLookupBytes(sums, hn::Set(tag, kLastLane));
#if HWY_MAX_BYTES > 16
    const auto other = hn::SwapAdjacentBlocks(total);
    sums = hn::Add(sums, hn::ConcatUpperLower(tag, other, hn::Zero(tag)));
    total = hn::Add(total, other);
#endif
    hn::StoreU(hn::Add(sums, carry), tag, lanes + done);
    carry = hn::Add(carry, total);
  }
  return done;
}
#endif

template <class Lane>
std::uint64_t accumulate(void* values, std::size_t count, std::uint64_t start) {
  auto* lanes = static_cast<Lane*>(values);
  std::size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  done = accumulate_vectors(lanes, count, static_cast<Lane>(start));
#endif
  auto total = done == 0 ? static_cast<Lane>(start) : lanes[done - 1];
  for (; done < count; ++done) {
    total = static_cast<Lane>(total + lanes[done]);
    lanes[done] = total;
  }
  return total;
}

template <class Lane>
void look_up(const void* table, const void* indices, std::size_t index_width, std::uint32_t first,
             std::size_t count, void* out) {
  with_lane(index_width, [=]<class Index>(Index) {
    const auto* HWY_RESTRICT entries = static_cast<const Lane*>(table);
    const auto* HWY_RESTRICT places = static_cast<const Index*>(indices);
    auto* HWY_RESTRICT lanes = static_cast<Lane*>(out);
    const std::size_t offset = first;
    const std::size_t end = count;
    std::size_t i = 0;
    if constexpr (sizeof(Lane) == sizeof(std::uint64_t)) {
      // Stores limit the speed, so each takes two lanes.
      using Pair [[gnu::vector_size(16)]] = std::uint64_t;
      HWY_UNROLL(4)
      for (; i + 2 <= end; i += 2) {
        store(lanes + i, Pair{entries[places[i] - offset], entries[places[i + 1] - offset]});
      }
    }
    HWY_UNROLL(8)
    for (; i < end; ++i) {
      lanes[i] = entries[places[i] - offset];
    }
  });
}

// Every run is written in steps of the whole padding, so that short runs of any length take the
// same branches; the next run overwrites the excess.
template <class Lane>
void expand_runs(const void* values, const std::uint32_t* lasts, std::size_t begin,
                 std::size_t count, void* out) {
  constexpr std::size_t kStep = Buffer::kPadding / sizeof(Lane);
  const hn::CappedTag<Lane, kStep> tag;
  auto* lanes = static_cast<Lane*>(out);
  for (std::size_t run = 0, done = 0; done < count; ++run) {
    const auto value = hn::Set(tag, static_cast<const Lane*>(values)[run]);
    const std::size_t end = std::min<std::size_t>(count, lasts[run] + 1 - begin);
    do {
      for (std::size_t i = 0; i < kStep; i += hn::Lanes(tag)) {
        hn::StoreU(value, tag, lanes + done + i);
      }
      done += kStep;
    } while (done < end);
    done = end;
  }
}

template <class Lane>
constexpr MapKernels kKernels{fill<Lane>,       widen<Lane>,   narrow<Lane>,     differences<Lane>,
                              accumulate<Lane>, look_up<Lane>, expand_runs<Lane>};

const MapKernels* select_map(std::size_t width) {
  return with_lane(width, []<class Lane>(Lane) { return &kKernels<Lane>; });
}

}  // namespace
}  // namespace colstash::detail::numbers::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::numbers {

HWY_EXPORT(select_map);

const MapKernels& map_kernels(std::size_t width) {
  return *HWY_DYNAMIC_DISPATCH(select_map)(width);
}

}  // namespace colstash::detail::numbers
#endif
