#include "serde/encodings/strings/list_kernels.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "serde/encodings/bytes.h"
#include "serde/encodings/simd_targets.h"
#include "serde/encodings/strings/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/list_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "serde/encodings/strings/byte_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

using Codes = std::span<const std::uint16_t>;

LengthRange measure_lengths(const Strings& strings) {
  // Lengths are under 2^31, and every SIMD target compares signed lanes.
  std::int32_t shortest = std::numeric_limits<std::int32_t>::max();
  std::int32_t longest = 0;
  for (std::size_t i = 0; i < strings.count; ++i) {
    const auto length = static_cast<std::int32_t>(strings.offsets[i + 1] - strings.offsets[i]);
    shortest = std::min(shortest, length);
    longest = std::max(longest, length);
  }
  return {static_cast<std::uint32_t>(shortest), static_cast<std::uint32_t>(longest)};
}

// Stores limit the speed of the kernels below, so each makes as few as it can.

template <std::size_t kBytes>
std::size_t copy_even(const char* entries, std::size_t length, Codes codes, TextEnd out) {
  write_even_ends(length, codes.size(), out.size, out.ends);
  HWY_UNROLL(8)
  for (const std::size_t code : codes) {
    copy_block<kBytes>(out.text + out.size, entries + code * length);
    out.size += length;
  }
  return out.size;
}

// Unless kLong, no entry is longer than kBytes.
template <std::size_t kBytes, bool kLong>
std::size_t copy_uneven(const Strings entries, Codes codes, TextEnd out) {
  const auto copy = [&](std::size_t code) HWY_ATTR {
    const auto both = load<std::uint64_t>(entries.offsets + code);
    const std::size_t begin = static_cast<std::uint32_t>(both);
    const std::size_t length = (both >> 32) - begin;
    std::size_t done = 0;
    do {
      copy_block<kBytes>(out.text + out.size + done, entries.bytes + begin + done);
      done += kBytes;
    } while (kLong && done < length);
    return out.size += length;
  };
  std::size_t i = 0;
  for (; i + 4 <= codes.size(); i += 4) {
    const std::uint64_t front = opaque(load<std::uint32_t>(&codes[i]));
    const std::uint64_t back = opaque(load<std::uint32_t>(&codes[i + 2]));
    const std::uint64_t first = copy(front & 0xFFFF);
    const std::uint64_t second = copy(front >> 16);
    const std::uint64_t third = copy(back & 0xFFFF);
    const std::uint64_t fourth = copy(back >> 16);
    store(out.ends + i, opaque(first | second << 32));
    store(out.ends + i + 2, opaque(third | fourth << 32));
  }
  for (; i < codes.size(); ++i) {
    out.ends[i] = static_cast<std::uint32_t>(copy(codes[i]));
  }
  return out.size;
}

template <std::size_t kBytes>
std::size_t copy_short(const Strings& entries, LengthRange lengths, Codes codes, TextEnd out) {
  return lengths.shortest == lengths.longest
             ? copy_even<kBytes>(entries.bytes, lengths.longest, codes, out)
             : copy_uneven<kBytes, false>(entries, codes, out);
}

std::size_t copy_entries(const Strings& entries, LengthRange lengths, Codes codes, TextEnd out) {
  if (lengths.longest <= 4) {
    return copy_short<4>(entries, lengths, codes, out);
  }
  if (lengths.longest <= 8) {
    return copy_short<8>(entries, lengths, codes, out);
  }
  if (lengths.longest <= 16) {
    return copy_short<16>(entries, lengths, codes, out);
  }
  if (lengths.longest <= 32) {
    return copy_short<32>(entries, lengths, codes, out);
  }
  if (lengths.longest <= Buffer::kPadding) {
    return copy_short<Buffer::kPadding>(entries, lengths, codes, out);
  }
  return copy_uneven<Buffer::kPadding, true>(entries, codes, out);
}

template <std::size_t kSize, std::size_t kSlot>
std::size_t copy_groups_of(const EntryGroups groups, Codes codes, TextEnd out) {
  using Word = hwy::UnsignedFromSize<kSize * sizeof(std::uint16_t)>;
  constexpr std::uint64_t kBothHalves = 0x1'0000'0001;
  // One multiplication by these adds up the digits, in the top 16 bits.
  Word weights = 0;
  for (Word digit = 0, weight = 1; digit < kSize; ++digit) {
    weights |= weight << 16 * digit;
    weight *= static_cast<Word>(groups.entries);
  }
  for (std::size_t i = 0; i < codes.size(); i += kSize) {
    const std::size_t place = load<Word>(&codes[i]) * weights >> 16 * (kSize - 1);
    const std::uint32_t* ends = groups.ends + place * kSize;
    const std::size_t length = ends[kSize - 1];
    copy_block<kSlot>(out.text + out.size, groups.texts + place * kSlot);
    HWY_UNROLL(2)
    for (std::size_t pair = 0; pair < kSize; pair += 2) {
      store(out.ends + i + pair, load<std::uint64_t>(ends + pair) + out.size * kBothHalves);
    }
    out.size += length;
  }
  return out.size;
}

template <std::size_t kSlot>
std::size_t copy_slots(const EntryGroups& groups, Codes codes, TextEnd out) {
  return groups.size == 2 ? copy_groups_of<2, kSlot>(groups, codes, out)
                          : copy_groups_of<4, kSlot>(groups, codes, out);
}

std::size_t copy_groups(const EntryGroups& groups, Codes codes, TextEnd out) {
  switch (groups.slot) {
    case 8:
      return copy_slots<8>(groups, codes, out);
    case 16:
      return copy_slots<16>(groups, codes, out);
    default:
      return copy_slots<EntryGroups::kLargestSlot>(groups, codes, out);
  }
}

const ListKernels* select_list() {
  static constexpr ListKernels kKernels{measure_lengths, copy_entries, copy_groups};
  return &kKernels;
}

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(select_list);

const ListKernels& list_kernels() {
  return *HWY_DYNAMIC_DISPATCH(select_list)();
}

}  // namespace colstash::detail::strings
#endif
