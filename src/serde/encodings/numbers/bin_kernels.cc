#include "serde/encodings/numbers/bin_kernels.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "serde/encodings/numbers/bin_shuffles.h"
#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/numbers/bin_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::numbers::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE std::size_t ones_in(std::uint64_t bits) {
  return static_cast<std::size_t>(std::popcount(bits));
}

HWY_INLINE bool bit_at(const std::uint8_t* bitmap, std::size_t index) {
  return (bitmap[index / 8] >> (index % 8) & 1) != 0;
}

std::size_t count_ones(const std::uint8_t* bitmap, std::size_t begin, std::size_t end) {
  std::size_t ones = 0 - ones_in(bitmap[begin / 8] & low_bits(begin % 8));
  const std::uint8_t* next = bitmap + begin / 8;
  std::size_t left = end - begin / 8 * 8;
  HWY_UNROLL(4)
  for (; left >= 64; left -= 64, next += 8) {
    ones += ones_in(load<std::uint64_t>(next));
  }
  return ones + ones_in(load<std::uint64_t>(next) & ((std::uint64_t{1} << left) - 1));
}

// Counting every word first leaves no branch that depends on the gaps between the positions.
void rank(const std::uint8_t* bitmap, std::size_t first, std::size_t before,
          std::span<const std::uint32_t> positions, std::uint32_t* out) {
  const auto word = [words = bitmap + first / 8](std::size_t index) {
    return load<std::uint64_t>(words + 8 * index);
  };
  std::array<std::uint32_t, kBitsPerRank / 64 + 1> totals;
  const std::size_t words = (positions.back() - first) / 64 + 1;
  HWY_UNROLL(4)
  for (std::size_t i = 0; i < words; ++i) {
    totals[i] = static_cast<std::uint32_t>(before);
    before += ones_in(word(i));
  }
  for (const std::uint32_t position : positions) {
    const std::size_t i = (position - first) / 64;
    const std::uint64_t earlier = (std::uint64_t{1} << (position % 64)) - 1;
    *out++ = static_cast<std::uint32_t>(totals[i] + ones_in(word(i) & earlier));
  }
}

// Up to 56 bits of offsets. Every other one, taken alone, has room above it.
template <unsigned kBits>
struct OffsetWord {
  static constexpr unsigned kSize = 56 / kBits * kBits;
  static constexpr unsigned kLastPair = (kSize / kBits - 1) / 2 * 2 * kBits;
  static constexpr std::uint64_t kPairs =
      low_bits(kLastPair) / low_bits(2 * kBits) << 2 * kBits | 1;

  HWY_INLINE std::uint64_t even() const { return word & kPairs * low_bits(kBits); }
  HWY_INLINE std::uint64_t odd() const { return word >> kBits & kPairs * low_bits(kBits); }

  HWY_INLINE std::uint64_t sum() const {
    if constexpr (kBits >= 4) {
      return (even() + odd()) * kPairs >> kLastPair & low_bits(2 * kBits);
    }
    std::uint64_t total = 0;
    HWY_UNROLL(4)
    for (unsigned place = 0; place < kBits; ++place) {
      total += ones_in(word >> place & low_bits(kSize) / low_bits(kBits)) << place;
    }
    return total;
  }

  // How many would not fit their bits if `more` were added.
  HWY_INLINE std::size_t overflows(std::uint64_t more) const {
    constexpr std::uint64_t kCarries = kPairs << kBits;
    return ones_in((even() + more * kPairs) & kCarries) +
           ones_in((odd() + more * kPairs) & kCarries);
  }

  std::uint64_t word;
};

template <unsigned kBits>
void add_narrow(const std::uint8_t* packed, std::uint64_t base, std::uint64_t mask,
                const std::uint32_t* bounds, const std::uint8_t* slots, std::size_t count,
                std::uint64_t* sums) {
  // So many of the highest offsets make their lanes wrap.
  const std::uint64_t wrapping = low_bits(kBits) - std::min(low_bits(kBits), mask - base);
  for (std::size_t i = 0; i < count; ++i, bounds += 2) {
    std::uint64_t sum = base * (bounds[1] - bounds[0]);
    if constexpr (kBits != 0) {
      constexpr std::size_t kStep = OffsetWord<kBits>::kSize;
      const std::size_t end = std::size_t{bounds[1]} * kBits;
      for (std::size_t bit = std::size_t{bounds[0]} * kBits; bit < end; bit += kStep) {
        const std::uint64_t wanted = (std::uint64_t{1} << std::min(end - bit, kStep)) - 1;
        const OffsetWord<kBits> offsets{load<std::uint64_t>(packed + bit / 8) >> (bit % 8) &
                                        wanted};
        sum += offsets.sum() - (wrapping == 0 ? 0 : offsets.overflows(wrapping) * (mask + 1));
      }
    }
    sums[slots[i]] += sum;
  }
}

template <class Lane>
void add_packed(const std::uint8_t* packed, Packing packing, const std::uint32_t* bounds,
                const std::uint8_t* slots, std::size_t count, std::uint64_t* sums) {
  static constexpr std::array kForBits{
      add_narrow<0>, add_narrow<1>, add_narrow<2>, add_narrow<3>, add_narrow<4>,  add_narrow<5>,
      add_narrow<6>, add_narrow<7>, add_narrow<8>, add_narrow<9>, add_narrow<10>, add_narrow<11>};
  const auto base = static_cast<Lane>(packing.base);
  if (packing.bits < kForBits.size()) {
    return kForBits[packing.bits](packed, base, lane_mask(sizeof(Lane)), bounds, slots, count,
                                  sums);
  }
  using Window = std::conditional_t<sizeof(Lane) == 8, __uint128_t, std::uint64_t>;
  const std::uint64_t mask = low_bits(packing.bits);
  for (std::size_t i = 0; i < count; ++i, bounds += 2) {
    std::uint64_t sum = 0;
    const std::size_t end = bounds[1];
    for (std::size_t index = bounds[0]; index < end; ++index) {
      const std::size_t bit = index * packing.bits;
      sum += static_cast<Lane>(base + (load<Window>(packed + bit / 8) >> (bit % 8) & mask));
    }
    sums[slots[i]] += sum;
  }
}

// For lanes of two bytes Highway uses pext, which is slow on some CPUs.
template <class Tag, class Mask>
HWY_INLINE void store_bits(Tag tag, Mask mask, std::uint8_t* out) {
  if constexpr (sizeof(hn::TFromD<Tag>) == 2) {
    const hn::Rebind<std::int8_t, Tag> bytes;
    hn::StoreMaskBits(bytes, hn::MaskFromVec(hn::DemoteTo(bytes, hn::VecFromMask(tag, mask))), out);
  } else {
    hn::StoreMaskBits(tag, mask, out);
  }
}

// Signed comparisons are the quick ones, so both sides are shifted by half the lanes' range.
template <class Lane>
void select(const void* values, std::size_t count, std::span<const LaneInterval> intervals,
            std::uint8_t* bitmap) {
  using Signed = std::make_signed_t<Lane>;
  const hn::CappedTag<Signed, 32 / sizeof(Lane)> tag;
  constexpr std::size_t kLanes = hn::MaxLanes(decltype(tag)());
  constexpr std::size_t kStep = std::max<std::size_t>(8, 4 * kLanes);
  std::array<std::array<Signed, 2 * kLanes>, kMostBins> bounds;
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    const auto shifted = [](std::uint64_t lane) {
      return static_cast<Signed>(lane ^ sign_bit(sizeof(Lane)));
    };
    std::fill_n(bounds[i].data(), kLanes, shifted(intervals[i].start));
    std::fill_n(bounds[i].data() + kLanes, kLanes, shifted(intervals[i].span));
  }
  constexpr std::size_t kMasks = kStep / kLanes;
  const auto step = [&](const Signed* lanes, std::uint8_t* out) HWY_ATTR {
    // On ARM, the constructor of a std::array lacks the target that a mask's own needs.
    decltype(hn::FirstN(tag, 0)) outside[kMasks];
    HWY_UNROLL(8)
    for (auto& mask : outside) {
      mask = hn::FirstN(tag, kLanes);
    }
    for (const auto& bound : std::span(bounds).first(intervals.size())) {
      HWY_UNROLL(8)
      for (std::size_t i = 0; i < kMasks; ++i) {
        const auto above =
            hn::Sub(hn::LoadU(tag, lanes + i * kLanes), hn::LoadU(tag, bound.data()));
        outside[i] = hn::And(outside[i], hn::Gt(above, hn::LoadU(tag, bound.data() + kLanes)));
      }
    }
    std::size_t short_masks = 0;
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < kMasks; ++i) {
      std::uint8_t* bits = out + i * kLanes / 8;
      store_bits(tag, hn::Not(outside[i]), bits);
      short_masks |= kLanes < 8 ? std::size_t{*bits} << (i * kLanes) : 0;
    }
    if constexpr (kLanes < 8) {
      store(out, short_masks);
    }
  };
  const auto* lanes = static_cast<const Signed*>(values);
  std::size_t done = 0;
  for (; done + kStep <= count; done += kStep) {
    step(lanes + done, bitmap + done / 8);
  }
  std::array<Signed, kStep> rest{};
  std::copy(lanes + done, lanes + count, rest.begin());
  step(rest.data(), bitmap + done / 8);
  bitmap[count / 8] &= static_cast<std::uint8_t>(low_bits(count % 8));
}

template <class Lane>
void keep(const void* values, std::size_t count, const std::uint8_t* bitmap, bool bit, void* out) {
  const auto* lanes = static_cast<const Lane*>(values);
  auto* next = static_cast<Lane*>(out);
  std::size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr std::size_t kStep = shuffle_bits(sizeof(Lane));
  const hn::FixedTag<std::uint8_t, kStep * sizeof(Lane)> tag;
  const unsigned flip = bit ? 0 : 0xFF;
  for (; done + 8 <= count; done += 8) {
    const unsigned byte = bitmap[done / 8] ^ flip;
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < 8; i += kStep) {
      const std::size_t bits = byte >> i & low_bits(kStep);
      const auto from = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(lanes + done + i));
      hn::StoreU(
          hn::TableLookupBytes(from, hn::Load(tag, kKeepShuffles<sizeof(Lane)>[bits].data())), tag,
          reinterpret_cast<std::uint8_t*>(next));
      next += ones_in(bits);
    }
  }
#endif
  for (; done < count; ++done) {
    *next = lanes[done];
    next += bit_at(bitmap, done) == bit ? 1 : 0;
  }
}

#if HWY_TARGET == HWY_SCALAR
template <class Lane>
void merge(const void* zeros, const void* ones, const std::uint8_t* bitmap, std::size_t count,
           void* out) {
  std::array sides{static_cast<const Lane*>(zeros), static_cast<const Lane*>(ones)};
  for (std::size_t i = 0; i < count; ++i) {
    static_cast<Lane*>(out)[i] = *sides[bit_at(bitmap, i) ? 1 : 0]++;
  }
}
#else
template <class Lane>
void merge(const void* zeros, const void* ones, const std::uint8_t* bitmap, std::size_t count,
           void* out) {
  constexpr std::size_t kWidth = sizeof(Lane);
  const hn::Full128<std::uint8_t> tag;
  const auto complement = hn::Load(tag, kMergeComplement<kWidth>.data());
  const auto* next_zero = static_cast<const std::uint8_t*>(zeros);
  const auto* next_one = static_cast<const std::uint8_t*>(ones);
  auto* next = static_cast<std::uint8_t*>(out);
  const auto step = [&](auto shuffle, std::size_t bits) HWY_ATTR {
    hn::StoreU(
        hn::Or(hn::TableLookupBytesOr0(hn::LoadU(tag, next_one), shuffle),
               hn::TableLookupBytesOr0(hn::LoadU(tag, next_zero), hn::Sub(complement, shuffle))),
        tag, next);
    const std::size_t taken = ones_in(bits) * kWidth;
    next_one += taken;
    next_zero += sizeof(Shuffle) - taken;
    next += sizeof(Shuffle);
  };
  // Each turn writes 64 bytes.
  for (const std::uint8_t* end = bitmap + (count + 7) / 8; bitmap < end; bitmap += 8 / kWidth) {
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < 4; ++i) {
      if constexpr (kWidth == 1) {
        step(hn::Add(hn::Load(tag, kMergeShuffles<1>[bitmap[2 * i]].data()),
                     hn::Load(tag, kUpperMergeShuffles[bitmap[2 * i + 1]].data())),
             load<std::uint16_t>(bitmap + 2 * i));
      } else {
        constexpr std::size_t kStep = shuffle_bits(kWidth);
        const std::size_t bits = bitmap[i * kStep / 8] >> (i * kStep % 8) & low_bits(kStep);
        step(hn::Load(tag, kMergeShuffles<kWidth>[bits].data()), bits);
      }
    }
  }
}
#endif

// Closes the gaps between the lanes of a word, which hold `bits` bits each.
template <unsigned kLaneBits>
HWY_INLINE std::uint64_t squeeze(std::uint64_t word, unsigned bits) {
  if constexpr (kLaneBits == 64) {
    return word;
  } else {
    constexpr std::uint64_t kEven =
        ~std::uint64_t{0} / low_bits(2 * kLaneBits) * low_bits(kLaneBits);
    return squeeze<2 * kLaneBits>((word & kEven) | (word & ~kEven) >> (kLaneBits - bits), 2 * bits);
  }
}

template <class Lane>
void pack(const void* values, std::size_t count, Packing packing, std::uint8_t* out) {
  constexpr unsigned kPerWord = 8 / sizeof(Lane);
  const std::uint64_t bases = ~std::uint64_t{0} / lane_mask(sizeof(Lane)) * packing.base;
  std::uint64_t pending = 0;
  unsigned used = 0;
  // No branch asks whether the word is full, since that would often be guessed wrongly.
  const auto append = [&](std::uint64_t offsets) {
    const std::uint64_t bits = squeeze<8 * sizeof(Lane)>(offsets, packing.bits);
    pending |= bits << used;
    store(out, pending);
    const std::uint64_t spilt = bits >> 1 >> (63 - used);
    used += kPerWord * packing.bits;
    const std::uint64_t full = used / 64;
    pending = spilt | (pending & (full - 1));
    out += 8 * full;
    used %= 64;
  };
  const auto* lanes = static_cast<const Lane*>(values);
  for (; count >= kPerWord; count -= kPerWord, lanes += kPerWord) {
    append(load<std::uint64_t>(lanes) - bases);
  }
  append((load<std::uint64_t>(lanes) - bases) &
         low_bits(static_cast<unsigned>(8 * sizeof(Lane) * count)));
  store(out, pending);
}

template <class Lane>
void unpack_each(const std::uint8_t* packed, std::size_t count, Packing packing, Lane* out) {
  const std::uint64_t mask = low_bits(packing.bits);
  // Eight values take whole bytes, so their places and shifts are the same in every turn.
  for (const Lane* end = out + count; out < end; out += 8, packed += packing.bits) {
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < 8; ++i) {
      const std::size_t bit = i * packing.bits;
      const auto offset = load<std::uint64_t>(packed + bit / 8) >> (bit % 8);
      out[i] = static_cast<Lane>(packing.base + (offset & mask));
    }
  }
}

#if HWY_TARGET != HWY_SCALAR
template <class Lane, class Window>
void unpack_vectors(const std::uint8_t* packed, std::size_t count, Packing packing, Lane* out) {
  constexpr std::size_t kValues = Spreader<Window>::kValues;
  const hn::CappedTag<Window, kValues> tag;
  const hn::Repartition<std::uint8_t, decltype(tag)> bytes;
  const hn::Rebind<Lane, decltype(tag)> lanes;
  const Spreader<Window> spreader = kSpreaders<Window>[packing.bits - 1];
  const auto base = hn::Set(lanes, static_cast<Lane>(packing.base));
  const auto shift = static_cast<int>(8 * sizeof(Window) - packing.bits);
  const std::size_t stride = kValues * packing.bits / 8;
  HWY_UNROLL(2)
  for (const Lane* end = out + count; out < end; out += kValues, packed += stride) {
    const auto source = hn::LoadDup128(bytes, packed);
    for (std::size_t i = 0; i < kValues; i += hn::Lanes(tag)) {
      const auto shuffle = hn::Load(bytes, spreader.shuffle.data() + i * sizeof(Window));
      const auto windows = hn::BitCast(tag, hn::TableLookupBytes(source, shuffle));
      const auto offsets =
          hn::ShiftRightSame(hn::Mul(windows, hn::Load(tag, spreader.factors.data() + i)), shift);
      if constexpr (sizeof(Lane) == sizeof(Window)) {
        hn::StoreU(hn::Add(offsets, base), lanes, out + i);
      } else {
        const hn::RebindToSigned<decltype(tag)> signed_tag;
        hn::StoreU(hn::Add(hn::DemoteTo(lanes, hn::BitCast(signed_tag, offsets)), base), lanes,
                   out + i);
      }
    }
  }
}
#endif

template <class Lane>
void unpack(const std::uint8_t* packed, std::size_t count, Packing packing, void* out) {
  auto* lanes = static_cast<Lane*>(out);
  if (packing.bits == 0) {
    const hn::CappedTag<Lane, 32 / sizeof(Lane)> tag;
    for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
      hn::StoreU(hn::Set(tag, static_cast<Lane>(packing.base)), tag, lanes + i);
    }
    return;
  }
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(Lane) <= 2) {
    if (packing.bits <= Spreader<std::uint16_t>::kMostBits) {
      return unpack_vectors<Lane, std::uint16_t>(packed, count, packing, lanes);
    }
  }
  if constexpr (sizeof(Lane) == 2 || sizeof(Lane) == 4) {
    if (packing.bits <= Spreader<std::uint32_t>::kMostBits) {
      return unpack_vectors<Lane, std::uint32_t>(packed, count, packing, lanes);
    }
  }
#endif
  if (packing.bits + 7 <= 64) {
    unpack_each(packed, count, packing, lanes);
  } else if constexpr (sizeof(Lane) == 8) {
    for (std::size_t i = 0; i < count; ++i) {
      lanes[i] = packing.base + packed_offset(packed, i, packing.bits);
    }
  }
}

// Written so that the compiler vectorises it.
template <class Lane>
void find_buckets(const void* values, std::size_t count, std::uint64_t lowest, std::uint64_t centre,
                  std::int16_t* HWY_RESTRICT out) {
  const auto* lanes = static_cast<const Lane*>(values);
  for (std::size_t i = 0; i < count; ++i) {
    const auto offset = static_cast<Lane>(lanes[i] - static_cast<Lane>(lowest));
    const int below = offset < static_cast<Lane>(centre) ? -1 : 0;
    const auto distance =
        static_cast<Lane>((offset - static_cast<Lane>(centre)) ^ static_cast<Lane>(below));
    out[i] = static_cast<std::int16_t>(bucket_of(distance) ^ below);
  }
}

template <class Lane>
constexpr BinKernels kKernels{find_buckets<Lane>, select<Lane>, keep<Lane>,
                              merge<Lane>,        pack<Lane>,   unpack<Lane>,
                              count_ones,         rank,         add_packed<Lane>};

const BinKernels* select_bin(std::size_t width) {
  return with_lane(width, []<class Lane>(Lane) { return &kKernels<Lane>; });
}

}  // namespace
}  // namespace colstash::detail::numbers::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::numbers {

HWY_EXPORT(select_bin);

const BinKernels& bin_kernels(std::size_t width) {
  return *HWY_DYNAMIC_DISPATCH(select_bin)(width);
}

}  // namespace colstash::detail::numbers
#endif
