#include "serde/encodings/numbers/pack_kernels.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <type_traits>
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
    constexpr unsigned kMostFixed = sizeof(Lane) == 8 ? 58 : kRows<Lane>;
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

// A sum unpacks nothing. Every column of every frame holds the same pieces of values in the same
// places, so each place is added up by itself, and moved to where it belongs only at the end.
// Pieces leave this many bits of a lane spare, which is room for the sum of a batch of frames.
template <class Lane>
constexpr unsigned kHeadroom = std::min(kRows<Lane> / 2, 8U);

// The bits of a word that belong to one value, or some of those.
struct Piece {
  std::uint8_t in_word;  // where it starts
  std::uint8_t in_value;
};

// The pieces of a column's words, in order. A last one stands for the start of a further word.
template <class Lane>
using Pieces = std::array<Piece, 3 * kRows<Lane> + 1>;

// For each piece and column: the wrapped sum of the piece and of all above it in its word.
template <class Lane>
using Totals = std::array<std::array<Lane, kColumns<Lane>>, 3 * kRows<Lane> + 1>;

// Returns how many there are.
template <class Lane>
std::size_t cut_into_pieces(unsigned bits, Pieces<Lane>& pieces) {
  std::size_t count = 0;
  for (unsigned done = 0, in_value = 0; done < bits * kRows<Lane>;) {
    const unsigned in_word = done % kRows<Lane>;
    pieces[count++] = {static_cast<std::uint8_t>(in_word), static_cast<std::uint8_t>(in_value)};
    const unsigned size =
        std::min({kRows<Lane> - in_word, bits - in_value, kRows<Lane> - kHeadroom<Lane>});
    done += size;
    in_value = in_value + size == bits ? 0 : in_value + size;
  }
  pieces[count] = {0, 0};
  return count;
}

template <class Lane, std::size_t kFrames>
HWY_INLINE void add_frames(const Lane* frames, unsigned bits, const Pieces<Lane>& pieces,
                           Totals<Lane>& totals) {
  const Tag<Lane> tag;
  const std::size_t stride = bits * kColumns<Lane>;
  for (std::size_t column = 0; column < kColumns<Lane>; column += hn::Lanes(tag)) {
    for (std::size_t word = 0, piece = 0; word < bits; ++word) {
      prefetch_ahead(frames + (bits + word) * kFrames * kColumns<Lane>, kFrames);
      decltype(hn::Zero(tag)) words[kFrames];
      HWY_UNROLL(8)
      for (std::size_t frame = 0; frame < kFrames; ++frame) {
        words[frame] = hn::LoadU(tag, frames + frame * stride + word * kColumns<Lane> + column);
      }
      const auto add_piece = [&](int shift) HWY_ATTR {
        Lane* total = totals[piece++].data() + column;
        auto sum = hn::LoadU(tag, total);
        HWY_UNROLL(8)
        for (const auto& each : words) {
          sum = hn::Add(sum, hn::ShiftRightSame(each, shift));
        }
        hn::StoreU(sum, tag, total);
      };
      add_piece(0);
      while (pieces[piece].in_word != 0) {
        add_piece(pieces[piece].in_word);
      }
    }
  }
}

template <class Lane, class Vector>
HWY_INLINE LaneSum sum_of_lanes(Vector vector) {
  if constexpr (sizeof(Lane) == 1 && HWY_TARGET != HWY_SCALAR) {
    const auto sums = hn::SumsOf8(vector);
    return hn::GetLane(hn::SumOfLanes(hn::DFromV<decltype(hn::SumsOf8(vector))>(), sums));
  } else {
    std::array<Lane, hn::MaxLanes(Tag<Lane>())> lanes;
    hn::StoreU(vector, Tag<Lane>(), lanes.data());
    using Wide = std::conditional_t<sizeof(Lane) == 8, LaneSum, std::uint64_t>;
    return std::accumulate(lanes.begin(), lanes.end(), Wide{0});
  }
}

// Leaves the totals at zero.
template <class Lane>
LaneSum take_sum(std::size_t count, const Pieces<Lane>& pieces, Totals<Lane>& totals) {
  const Tag<Lane> tag;
  LaneSum sum = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const int size = pieces[i + 1].in_word - pieces[i].in_word;
    for (std::size_t column = 0; column < kColumns<Lane>; column += hn::Lanes(tag)) {
      auto alone = hn::LoadU(tag, &totals[i][column]);
      if (size > 0) {
        alone = hn::Sub(alone, hn::ShiftLeftSame(hn::LoadU(tag, &totals[i + 1][column]), size));
      }
      hn::StoreU(hn::Zero(tag), tag, &totals[i][column]);
      sum += sum_of_lanes<Lane>(alone) << pieces[i].in_value;
    }
  }
  return sum;
}

template <class Lane>
LaneSum sum(const void* packed, unsigned bits, std::size_t frames) {
  constexpr std::size_t kBatch = std::size_t{1} << kHeadroom<Lane>;
  constexpr std::size_t kAtOnce = 8;
  Pieces<Lane> pieces;
  const std::size_t count = cut_into_pieces<Lane>(bits, pieces);
  const auto start_of = [&](std::size_t frame) {
    return static_cast<const Lane*>(packed) + frame * bits * kColumns<Lane>;
  };
  alignas(64) Totals<Lane> totals;
  std::memset(totals.data(), 0, count * sizeof(totals[0]));
  LaneSum total = 0;
  for (std::size_t frame = 0; frame < frames;) {
    const std::size_t end = std::min(frames, frame + kBatch);
    for (; frame + kAtOnce <= end; frame += kAtOnce) {
      add_frames<Lane, kAtOnce>(start_of(frame), bits, pieces, totals);
    }
    for (; frame < end; ++frame) {
      add_frames<Lane, 1>(start_of(frame), bits, pieces, totals);
    }
    total += take_sum<Lane>(count, pieces, totals);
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
