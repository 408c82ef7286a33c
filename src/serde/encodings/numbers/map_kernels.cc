#include "serde/encodings/numbers/map_kernels.h"

#include <algorithm>
#include <array>

#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/numbers/map_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "serde/encodings/numbers/widening-inl.h"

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

template <class Lane, class Narrow>
void widen_from(const Narrow* HWY_RESTRICT narrow, std::size_t count, Line line,
                Lane* HWY_RESTRICT out) {
  const auto base = static_cast<Lane>(line.base);
  const auto factor = static_cast<Lane>(line.factor);
  std::size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(Lane) == sizeof(std::uint64_t) && sizeof(Narrow) < sizeof(Lane)) {
    done = widen_to_64(narrow, count, line, [](auto wide) HWY_ATTR { return wide; }, out);
  } else if constexpr (sizeof(Lane) == sizeof(std::uint32_t) && sizeof(Narrow) == 1) {
    const hn::CappedTag<Lane, 8> tag;
    const hn::Rebind<Narrow, decltype(tag)> bytes;
    const std::size_t whole = factor == 1 ? count - count % hn::Lanes(tag) : 0;
    HWY_UNROLL(4)
    for (; done < whole; done += hn::Lanes(tag)) {
      const auto wide = hn::PromoteTo(tag, hn::LoadU(bytes, narrow + done));
      hn::StoreU(hn::Add(wide, hn::Set(tag, base)), tag, out + done);
    }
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
  auto earlier = hn::Zero(tag);  // the totals of the last vector's blocks
  std::size_t done = 0;
  const std::size_t whole = count - count % hn::Lanes(tag);
  HWY_UNROLL(4)
  for (; done < whole; done += hn::Lanes(tag)) {
    const auto sums = accumulate_blocks(tag, hn::LoadU(tag, lanes + done));
    const auto totals = hn::TableLookupBytes(sums, hn::Set(tag, kLastLane));
#if HWY_MAX_BYTES > 16
    // Each block's carry gains the two blocks before it.
    earlier = hn::Add(earlier, hn::ConcatLowerUpper(tag, totals, earlier));
#endif
    carry = hn::Add(carry, earlier);
    earlier = totals;
    hn::StoreU(hn::Add(sums, carry), tag, lanes + done);
  }
  return done;
}

// With so few lanes to a vector, it is quicker to add to each total the steps since the total a
// vector before it.
std::size_t accumulate_vectors(std::uint64_t* lanes, std::size_t count, std::uint64_t start) {
  const WideTag tag;
  if (count < kWideLanes) {
    return 0;
  }
  std::array<std::uint64_t, kWideLanes> shifted{};
  std::copy_n(lanes, kWideLanes - 1, shifted.begin() + 1);
  auto pairs = hn::Add(hn::LoadU(tag, lanes), hn::LoadU(tag, shifted.data()));
  [[maybe_unused]] auto earlier = hn::Zero(tag);
  auto totals = hn::Set(tag, start);
  const auto add_pairs = [&]() HWY_ATTR {
#if HWY_MAX_BYTES > 16
    totals = hn::Add(totals, hn::Add(pairs, hn::ConcatLowerUpper(tag, pairs, earlier)));
    earlier = pairs;
#else
    totals = hn::Add(totals, pairs);
#endif
  };
  std::size_t done = kWideLanes;
  HWY_UNROLL(4)
  for (; done + kWideLanes <= count; done += kWideLanes) {
    add_pairs();
    pairs = hn::Add(hn::LoadU(tag, lanes + done), hn::LoadU(tag, lanes + done - 1));
    hn::StoreU(totals, tag, lanes + done - kWideLanes);
  }
  add_pairs();
  hn::StoreU(totals, tag, lanes + done - kWideLanes);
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

// Stores limit the speed, so wide lanes go two at a time.
template <class Lane>
HWY_INLINE void store_both(Lane* out, Lane left, Lane right) {
  if constexpr (sizeof(Lane) == sizeof(std::uint64_t)) {
    using Pair [[gnu::vector_size(16)]] = std::uint64_t;
    store(out, Pair{left, right});
  } else {
    out[0] = left;
    out[1] = right;
  }
}

// Loads limit it too, so each takes two indices.
template <class Lane, class Index>
HWY_INLINE void look_up_from(const Lane* HWY_RESTRICT entries, const Index* HWY_RESTRICT places,
                             std::size_t first, std::size_t count, Lane* HWY_RESTRICT out) {
  using Both = hwy::UnsignedFromSize<2 * sizeof(Index)>;
  std::size_t done = 0;
  for (; done + 8 <= count; done += 8) {
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < 8; i += 2) {
      const std::uint64_t both = load<Both>(places + done + i);
      store_both(out + done + i, entries[static_cast<Index>(both) - first],
                 entries[(both >> 8 * sizeof(Index)) - first]);
    }
  }
  for (; done < count; ++done) {
    out[done] = entries[places[done] - first];
  }
}

template <class Lane>
void look_up(const void* table, const void* indices, std::size_t index_width, std::uint32_t first,
             std::size_t count, void* out) {
  with_lane(index_width, [=]<class Index>(Index) {
    if constexpr (sizeof(Index) <= sizeof(first)) {
      const auto* entries = static_cast<const Lane*>(table);
      const auto* places = static_cast<const Index*>(indices);
      // The usual case is compiled by itself, without the subtractions.
      if (first == 0) {
        look_up_from(entries, places, 0, count, static_cast<Lane*>(out));
      } else {
        look_up_from(entries, places, first, count, static_cast<Lane*>(out));
      }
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

#if HWY_TARGET != HWY_SCALAR
// One shuffle moves wide lanes as words of 4 bytes, and narrow ones as bytes.
template <class Lane>
struct Stepper {
  using Unit = std::conditional_t<sizeof(Lane) >= 4, std::int32_t, std::uint8_t>;
  static constexpr std::size_t kUnits = sizeof(Lane) / sizeof(Unit);
  static constexpr std::size_t kLanes =
      std::min<std::size_t>(8, std::min(32, HWY_MAX_BYTES) / sizeof(Lane));

  // For each pattern of steps, which unit goes to each place.
  alignas(64) static constexpr auto kShuffles = [] {
    std::array<std::array<Unit, kLanes * kUnits>, 1U << kLanes> table{};
    for (unsigned steps = 0; steps < table.size(); ++steps) {
      for (unsigned place = 0; place < kLanes * kUnits; ++place) {
        const auto lane = static_cast<unsigned>(std::popcount(steps & low_bits(place / kUnits)));
        table[steps][place] = static_cast<Unit>(lane * kUnits + place % kUnits);
      }
    }
    return table;
  }();

  HWY_INLINE static void place(const Lane* values, std::size_t steps, Lane* out) {
    const hn::FixedTag<Unit, kLanes * kUnits> tag;
    const auto some = hn::LoadU(tag, reinterpret_cast<const Unit*>(values));
    const Unit* shuffle = kShuffles[steps].data();
    auto* units = reinterpret_cast<Unit*>(out);
    if constexpr (sizeof(Unit) == 1) {
      hn::StoreU(hn::TableLookupBytes(some, hn::LoadU(tag, shuffle)), tag, units);
    } else {
      hn::StoreU(hn::TableLookupLanes(some, hn::SetTableIndices(tag, shuffle)), tag, units);
    }
  }
};
#endif

template <class Lane>
void step_through(const void* values, const std::uint8_t* steps, std::size_t begin,
                  std::size_t count, void* out) {
  const auto* next = static_cast<const Lane*>(values);
  auto* lanes = static_cast<Lane*>(out);
  std::size_t at = begin;
  const auto step_singly = [&](std::size_t end) {
    for (; at < end; ++at) {
      *lanes++ = *next;
      next += steps[at / 8] >> (at % 8) & 1;
    }
  };
  const std::size_t end = begin + count;
#if HWY_TARGET != HWY_SCALAR
  constexpr std::size_t kLanes = Stepper<Lane>::kLanes;
  step_singly(std::min(end, (begin + 7) / 8 * 8));
  const std::span whole_bytes(steps + at / 8, (end - at) / 8);
  HWY_UNROLL(2)
  for (const std::size_t bits : whole_bytes) {
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < 8; i += kLanes, lanes += kLanes) {
      const std::size_t pattern = bits >> i & low_bits(kLanes);
      Stepper<Lane>::place(next, pattern, lanes);
      next += std::popcount(pattern);
    }
  }
  at += 8 * whole_bytes.size();
#endif
  step_singly(end);
}

// Short runs waste most of a step of expand_runs(), or have its branches guessed wrongly. This
// marks where they end, and then shuffles their values into place.
template <class Lane>
void expand_short_runs(const void* values, const std::uint32_t* lasts, std::size_t begin,
                       std::size_t count, void* out) {
  constexpr std::size_t kStretch = 2048;
  std::array<std::uint8_t, kStretch> ends;
  for (std::size_t run = 0, done = 0; done < count; done += kStretch) {
    const std::size_t some = std::min(kStretch, count - done);
    const std::size_t start = begin + done;
    run += lasts[run] < start ? 1 : 0;
    const Lane* first = static_cast<const Lane*>(values) + run;
    std::fill_n(ends.begin(), some, 0);
    HWY_UNROLL(4)
    for (; lasts[run] - start < some - 1; ++run) {
      ends[lasts[run] - start] = 1;
    }
    std::array<std::uint8_t, kStretch / 8> steps;
    pack_flags(ends.data(), some, steps.data());
    step_through<Lane>(first, steps.data(), 0, some, static_cast<Lane*>(out) + done);
  }
}

void extend_words(const void* words, std::size_t count, void* out) {
  const auto* HWY_RESTRICT lows = static_cast<const std::int64_t*>(words);
  auto* HWY_RESTRICT halves = static_cast<std::int64_t*>(out);
  std::size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::CappedTag<std::int64_t, 4> tag;
  HWY_UNROLL(2)
  for (; done + hn::Lanes(tag) <= count; done += hn::Lanes(tag)) {
    const auto some = hn::LoadU(tag, lows + done);
    hn::StoreInterleaved2(some, hn::BroadcastSignBit(some), tag, halves + 2 * done);
  }
#endif
  for (; done < count; ++done) {
    halves[2 * done] = lows[done];
    halves[2 * done + 1] = lows[done] >> 63;
  }
}

template <class Lane>
constexpr MapKernels kKernels{fill<Lane>,         widen<Lane>,       narrow<Lane>,
                              differences<Lane>,  accumulate<Lane>,  look_up<Lane>,
                              step_through<Lane>, expand_runs<Lane>, expand_short_runs<Lane>};

const MapKernels* select_map(std::size_t width) {
  return with_lane(width, []<class Lane>(Lane) { return &kKernels<Lane>; });
}

}  // namespace
}  // namespace colstash::detail::numbers::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::numbers {

HWY_EXPORT(select_map);
HWY_EXPORT(extend_words);

const MapKernels& map_kernels(std::size_t width) {
  return *HWY_DYNAMIC_DISPATCH(select_map)(width);
}

void extend_to_128(const void* words, std::size_t count, void* out) {
  HWY_DYNAMIC_DISPATCH(extend_words)(words, count, out);
}

}  // namespace colstash::detail::numbers
#endif
