#include "serde/encodings/strings/copy_kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "serde/encodings/numbers/reduce_kernels.h"
#include "serde/encodings/simd_targets.h"
#include "serde/encodings/strings/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/copy_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "serde/encodings/strings/byte_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

// Distances whose codes fill a word, and whose low bits are few enough for a byte to count.
constexpr std::size_t kGroup = 8;
// Copies whose distances are worked out before any of them is applied.
constexpr std::size_t kBatch = 64 * kGroup;

using GroupTag = hn::CappedTag<std::uint32_t, kGroup>;

// The 32 bits that follow each of `places`, counted from `bytes`.
HWY_INLINE hn::Vec<GroupTag> bits_at(const std::byte* bytes, hn::Vec<GroupTag> places) {
  const GroupTag tag;
#if HWY_TARGET == HWY_SCALAR
  const std::uint32_t place = hn::GetLane(places);
  return hn::Set(tag, load<std::uint32_t>(bytes + place / 8) >> place % 8);
#else
  const hn::Repartition<std::uint8_t, GroupTag> byte_tag;
  const auto words_from = [&](std::size_t at) HWY_ATTR {
    const auto* first = reinterpret_cast<const std::uint8_t*>(bytes + at);
    return hn::TableLookupLanes(hn::BitCast(tag, hn::LoadU(byte_tag, first)),
                                hn::IndicesFromVec(tag, hn::ShiftRight<5>(places)));
  };
  const auto shifts = hn::And(places, hn::Set(tag, 31));
  const auto upper = hn::ShiftLeft<1>(words_from(4)) << hn::Sub(hn::Set(tag, 31), shifts);
  return hn::Or(words_from(0) >> shifts, upper);
#endif
}

// Reads the low bits of a group from `bit` on, and returns where they end.
HWY_INLINE std::size_t read_distances(std::uint64_t codes, const std::byte* low_bits,
                                      std::size_t bit, std::uint32_t* out) {
  constexpr std::uint64_t kOnes = 0x0101'0101'0101'0101;
  const std::uint64_t totals = (codes >> 2 & 0x3F * kOnes) * kOnes;
  const auto code_bytes = std::bit_cast<std::array<std::uint8_t, kGroup>>(codes);
  const auto starts = std::bit_cast<std::array<std::uint8_t, kGroup>>(totals << 8);
  const GroupTag tag;
  const hn::Rebind<std::uint8_t, GroupTag> bytes;
  const auto four = hn::Set(tag, 4);
  for (std::size_t at = 0; at < kGroup; at += hn::Lanes(tag)) {
    const std::size_t first = bit + starts[at];
    const auto places = hn::Add(hn::PromoteTo(tag, hn::LoadU(bytes, starts.data() + at)),
                                hn::Set(tag, static_cast<std::uint32_t>(first % 8 - starts[at])));
    const auto code = hn::PromoteTo(tag, hn::LoadU(bytes, code_bytes.data() + at));
    const auto bits = hn::ShiftRight<2>(code);
    const auto low = hn::AndNot(hn::Set(tag, ~0U) << bits, bits_at(low_bits + first / 8, places));
    const auto high = hn::Or(hn::And(code, hn::Set(tag, 3)), four) << bits;
    hn::StoreU(hn::Sub(hn::Or(high, low), four), tag, out + at);
  }
  return bit + (totals >> 56);
}

std::size_t sum_of(const std::uint8_t* values, std::size_t count) {
  return static_cast<std::size_t>(numbers::reduce_kernels(1).sum(values, count, 0));
}

// A copy that is longer than its distance repeats itself, twice as much at each turn.
HWY_INLINE void copy_overlapping(char* out, std::size_t distance, std::size_t length) {
  for (; length > distance; distance *= 2) {
    copy_text<kBlock>(out, out - distance, distance);
    out += distance;
    length -= distance;
  }
  copy_text<kBlock>(out, out - distance, length);
}

// How far the copies have come.
struct Progress {
  char* out;
  const char* literals;
  std::size_t distance = 1;
};

constexpr std::size_t kUsualLiterals = 16;

// Most repeats are no longer than kLength, and are then copied without a branch.
template <std::size_t kLength>
HWY_NOINLINE bool apply_batch(const std::uint8_t* literal_counts, const std::uint8_t* lengths,
                              std::span<const std::uint32_t> distances, const char* text,
                              Progress& progress) {
  auto [out, literals, distance] = progress;
  for (std::size_t i = 0; i < distances.size(); ++i) {
    const std::size_t fresh = literal_counts[i];
    const std::size_t length = lengths[i];
    distance = opaque(distances[i] == 0 ? distance : distances[i]);
    copy_text<kUsualLiterals>(out, literals, fresh);
    literals += fresh;
    out += fresh;
    if (HWY_UNLIKELY(distance > static_cast<std::size_t>(out - text))) {
      return false;
    }
    if (HWY_LIKELY(length <= distance)) {
      copy_text<kLength>(out, out - distance, length);
    } else {
      copy_overlapping(out, distance, length);
    }
    out += length;
  }
  progress = {out, literals, distance};
  return true;
}

bool apply_kernel(const CopyArrays& copies, char* out, std::size_t size) {
  const std::size_t literals = sum_of(copies.literal_counts, copies.count);
  const std::size_t repeated = sum_of(copies.lengths, copies.count);
  std::uint8_t highest = 0;
  for (std::size_t i = 0; i < copies.count; ++i) {
    highest = std::max(highest, copies.distance_codes[i]);
  }
  if (literals != copies.literals.size() || literals + repeated != size ||
      highest > kFurthest.code) {
    return false;
  }
  // Copying too much is slow where it reads what has only just been written.
  constexpr std::size_t kShortRepeat = 26;
  const auto apply = repeated < kShortRepeat * copies.count ? apply_batch<32> : apply_batch<64>;
  Progress progress{out, reinterpret_cast<const char*>(copies.literals.data())};
  std::array<std::uint32_t, kBatch> distances;
  std::size_t bit = 0;
  for (std::size_t done = 0; done < copies.count; done += kBatch) {
    const std::size_t count = std::min(kBatch, copies.count - done);
    const auto* codes = reinterpret_cast<const char*>(copies.distance_codes + done);
    for (std::size_t i = 0; i < count; i += kGroup) {
      const std::uint64_t group = HWY_LIKELY(count - i >= kGroup)
                                      ? load<std::uint64_t>(codes + i)
                                      : masked_word(codes + i, count - i);
      bit = read_distances(group, copies.low_bits.data(), bit, &distances[i]);
      if (bit > 8 * copies.low_bits.size()) {
        return false;
      }
    }
    if (!apply(copies.literal_counts + done, copies.lengths + done, {distances.data(), count}, out,
               progress)) {
      return false;
    }
  }
  return true;
}

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(apply_kernel);

bool apply_copies(const CopyArrays& copies, char* out, std::size_t size) {
  return HWY_DYNAMIC_DISPATCH(apply_kernel)(copies, out, size);
}

}  // namespace colstash::detail::strings
#endif
