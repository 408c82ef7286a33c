#include "serde/encodings/numbers/pack_kernels.h"

#include <algorithm>
#include <array>
#include <utility>

#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/numbers/pack_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::numbers::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A frame has as many rows as a lane has bits.
template <class Lane>
constexpr unsigned kRows = 8 * sizeof(Lane);
template <class Lane>
constexpr std::size_t kColumns = kFrame / kRows<Lane>;
template <class Lane>
using Tag = hn::CappedTag<Lane, kColumns<Lane>>;

// The CPU's own prefetching does not keep up with kernels that read a frame from many places in the
// code. The address may lie past the stream, which is harmless.
HWY_INLINE void prefetch_ahead(const void* frame, unsigned bits) {
  constexpr std::size_t kDistance = 2048;
  constexpr std::size_t kCacheLine = 64;
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(frame) + kDistance;
  for (std::size_t done = 0; done < bits * kFrame / 8; done += kCacheLine) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + done));  // NOLINT(*-no-int-to-ptr)
  }
}

template <class Lane>
void pack(const void* values, Packing packing, void* packed) {
  const Tag<Lane> tag;
  const auto base = hn::Set(tag, static_cast<Lane>(packing.base));
  const auto mask = hn::Set(tag, static_cast<Lane>(low_bits(packing.bits)));
  for (std::size_t column = 0; column < kColumns<Lane>; column += hn::Lanes(tag)) {
    const Lane* in = static_cast<const Lane*>(values) + column;
    Lane* out = static_cast<Lane*>(packed) + column;
    auto word = hn::Zero(tag);
    unsigned used = 0;
    for (std::size_t row = 0; row < kRows<Lane>; ++row) {
      const auto offsets = hn::And(hn::Sub(hn::LoadU(tag, in + row * kColumns<Lane>), base), mask);
      word = hn::Or(word, hn::ShiftLeftSame(offsets, static_cast<int>(used)));
      used += packing.bits;
      if (used >= kRows<Lane>) {
        hn::StoreU(word, tag, out);
        out += kColumns<Lane>;
        used -= kRows<Lane>;
        word = used == 0 ? hn::Zero(tag)
                         : hn::ShiftRightSame(offsets, static_cast<int>(packing.bits - used));
      }
    }
  }
}

// The row that begins `first` bits into its columns, under other rows' bits that must be masked
// off. A row within one word reads that word twice, which spares a branch.
template <class Lane>
HWY_INLINE auto unmasked_row(const Lane* columns, std::size_t first, unsigned bits) {
  const Tag<Lane> tag;
  const auto lower = hn::LoadU(tag, columns + first / kRows<Lane> * kColumns<Lane>);
  const auto upper = hn::LoadU(tag, columns + (first + bits - 1) / kRows<Lane> * kColumns<Lane>);
  return hn::Or(hn::ShiftRightSame(lower, static_cast<int>(first % kRows<Lane>)),
                hn::ShiftLeftSame(upper, static_cast<int>((0 - first) % kRows<Lane>)));
}

template <class Lane>
void unpack_any(const void* packed, Packing packing, void* out) {
  const Tag<Lane> tag;
  const auto base = hn::Set(tag, static_cast<Lane>(packing.base));
  const auto mask = hn::Set(tag, static_cast<Lane>(low_bits(packing.bits)));
  for (std::size_t row = 0; row < kRows<Lane>; ++row) {
    for (std::size_t column = 0; column < kColumns<Lane>; column += hn::Lanes(tag)) {
      const auto offsets =
          unmasked_row(static_cast<const Lane*>(packed) + column, row * packing.bits, packing.bits);
      hn::StoreU(hn::Add(hn::And(offsets, mask), base), tag,
                 static_cast<Lane*>(out) + row * kColumns<Lane> + column);
    }
  }
}

// Unrolled for one number of bits, with every shift a constant, the kernels are twice as fast. But
// a sanitizer would take minutes to instrument them.
#undef COLSTASH_UNROLL_ROWS
#if HWY_IS_ASAN || HWY_IS_TSAN || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define COLSTASH_UNROLL_ROWS
#else
#define COLSTASH_UNROLL_ROWS HWY_UNROLL(64)
#endif

template <class Lane, unsigned kBits>
HWY_INLINE auto fixed_row(const Lane* packed, unsigned row) {
  const Tag<Lane> tag;
  const unsigned skipped = row * kBits % kRows<Lane>;
  const Lane* words = packed + row * kBits / kRows<Lane> * kColumns<Lane>;
  auto offsets = hn::ShiftRightSame(hn::LoadU(tag, words), static_cast<int>(skipped));
  if (skipped + kBits > kRows<Lane>) {
    offsets = hn::Or(offsets, hn::ShiftLeftSame(hn::LoadU(tag, words + kColumns<Lane>),
                                                static_cast<int>(kRows<Lane> - skipped)));
  }
  return hn::And(offsets, hn::Set(tag, static_cast<Lane>(low_bits(kBits))));
}

template <class Lane, unsigned kBits>
void unpack_fixed(const Lane* HWY_RESTRICT packed, Lane lowest, Lane* HWY_RESTRICT out) {
  const Tag<Lane> tag;
  const auto base = hn::Set(tag, lowest);
  COLSTASH_UNROLL_ROWS
  for (unsigned row = 0; row < kRows<Lane>; ++row) {
    hn::StoreU(hn::Add(fixed_row<Lane, kBits>(packed, row), base), tag, out + row * kColumns<Lane>);
  }
}

template <class Lane, unsigned... kIndex>
constexpr auto fixed_unpackers(std::integer_sequence<unsigned, kIndex...> /*indices*/) {
  return std::array{&unpack_fixed<Lane, kIndex + 1>...};
}

// Unrolling takes much code, so it is kept for common sizes on targets whose vectors hold a row.
template <class Lane>
void unpack(const void* packed, Packing packing, void* out) {
  prefetch_ahead(packed, packing.bits);
  if constexpr (hn::MaxLanes(Tag<Lane>()) == kColumns<Lane>) {
    constexpr unsigned kMostFixed = sizeof(Lane) == 8 ? 52 : kRows<Lane>;
    static constexpr auto kFixed =
        fixed_unpackers<Lane>(std::make_integer_sequence<unsigned, kMostFixed>());
    if (packing.bits <= kMostFixed) {
      kFixed[packing.bits - 1](static_cast<const Lane*>(packed), static_cast<Lane>(packing.base),
                               static_cast<Lane*>(out));
      return;
    }
  }
  unpack_any<Lane>(packed, packing, out);
}

// Nothing is widened: over a batch of frames the upper halves of the lanes cannot overflow, and
// what the wrapped total has beyond them is the sum of the lower halves. Half a byte has room for
// the 16 rows of two frames.
template <class Lane>
constexpr std::size_t kBatch = sizeof(Lane) == 1 ? 2 : 8;
template <class Lane>
constexpr int kHalf = kRows<Lane> / 2;

template <class Lane, class Vector>
HWY_INLINE LaneSum total_of(Vector wrapped, Vector upper) {
  const Tag<Lane> tag;
  std::array<Lane, kColumns<Lane>> uppers{};
  std::array<Lane, kColumns<Lane>> lowers{};
  hn::StoreU(upper, tag, uppers.data());
  hn::StoreU(hn::Sub(wrapped, hn::ShiftLeft<kHalf<Lane>>(upper)), tag, lowers.data());
  LaneSum total = 0;
  for (std::size_t i = 0; i < hn::Lanes(tag); ++i) {
    total += (LaneSum{uppers[i]} << kHalf<Lane>)+lowers[i];
  }
  return total;
}

// The same row of every frame needs the same shifts, so the frames are the inner loop.
template <class Lane>
LaneSum sum_any(const Lane* columns, unsigned bits, std::size_t frames) {
  const Tag<Lane> tag;
  const auto mask = hn::Set(tag, static_cast<Lane>(low_bits(bits)));
  auto wrapped = hn::Zero(tag);
  auto upper = hn::Zero(tag);
  for (std::size_t row = 0; row < kRows<Lane>; ++row) {
    for (std::size_t frame = 0; frame < frames; ++frame) {
      const Lane* start = columns + frame * bits * kColumns<Lane>;
      const auto offsets = hn::And(unmasked_row(start, row * bits, bits), mask);
      wrapped = hn::Add(wrapped, offsets);
      upper = hn::Add(upper, hn::ShiftRight<kHalf<Lane>>(offsets));
    }
  }
  return total_of<Lane>(wrapped, upper);
}

template <class Lane, unsigned kBits>
LaneSum sum_fixed(const Lane* packed, unsigned /*bits*/, std::size_t frames) {
  constexpr bool kMayWrap = kBits + bits_for(kBatch<Lane> * kRows<Lane> - 1) > kRows<Lane>;
  auto wrapped = hn::Zero(Tag<Lane>());
  auto upper = wrapped;
  for (std::size_t frame = 0; frame < frames; ++frame, packed += kBits * kColumns<Lane>) {
    prefetch_ahead(packed, kBits);
    COLSTASH_UNROLL_ROWS
    for (unsigned row = 0; row < kRows<Lane>; ++row) {
      const auto offsets = fixed_row<Lane, kBits>(packed, row);
      wrapped = hn::Add(wrapped, offsets);
      if constexpr (kMayWrap) {
        upper = hn::Add(upper, hn::ShiftRight<kHalf<Lane>>(offsets));
      }
    }
  }
  return total_of<Lane>(wrapped, upper);
}

template <class Lane, unsigned... kIndex>
auto batch_summer([[maybe_unused]] unsigned bits,
                  std::integer_sequence<unsigned, kIndex...> /*indices*/) {
  if constexpr (sizeof(Lane) == 4 && hn::MaxLanes(Tag<Lane>()) == kColumns<Lane>) {
    return std::array{&sum_fixed<Lane, kIndex + 1>...}[bits - 1];
  } else {
    return &sum_any<Lane>;
  }
}

template <class Lane>
LaneSum sum(const void* packed, unsigned bits, std::size_t frames) {
  const auto sum_batch =
      batch_summer<Lane>(bits, std::make_integer_sequence<unsigned, kRows<Lane>>());
  LaneSum total = 0;
  for (std::size_t frame = 0; frame < frames; frame += kBatch<Lane>) {
    const Lane* start = static_cast<const Lane*>(packed) + frame * bits * kColumns<Lane>;
    for (std::size_t column = 0; column < kColumns<Lane>; column += hn::Lanes(Tag<Lane>())) {
      total += sum_batch(start + column, bits, std::min(kBatch<Lane>, frames - frame));
    }
  }
  return total;
}

template <class Lane>
constexpr PackKernels kKernels{pack<Lane>, unpack<Lane>, sum<Lane>};

const PackKernels* select_pack(std::size_t width) {
  return with_lane(width, []<class Lane>(Lane) { return &kKernels<Lane>; });
}

}  // namespace
}  // namespace colstash::detail::numbers::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::numbers {

HWY_EXPORT(select_pack);

const PackKernels& pack_kernels(std::size_t width) {
  return *HWY_DYNAMIC_DISPATCH(select_pack)(width);
}

}  // namespace colstash::detail::numbers
#endif
