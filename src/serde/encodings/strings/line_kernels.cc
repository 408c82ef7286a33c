#include "serde/encodings/strings/line_kernels.h"

#include <algorithm>
#include <array>
#include <bit>

#include "serde/encodings/simd_targets.h"
#include "serde/encodings/strings/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/line_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "serde/encodings/strings/byte_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

// Bytes that fill a word. The text of so many tokens is short enough for a byte to count.
constexpr std::size_t kGroup = 8;

// For each byte of flags, the places of those that are set. Highway's own Compress builds such a
// table on the stack at every call.
constexpr auto kPlaces = [] {
  std::array<std::array<std::uint8_t, kGroup>, 1 << kGroup> table{};
  for (std::size_t flags = 0; flags < table.size(); ++flags) {
    std::size_t count = 0;
    for (std::size_t rest = flags; rest != 0; rest &= rest - 1) {
      table[flags][count++] = static_cast<std::uint8_t>(std::countr_zero(rest));
    }
  }
  return table;
}();

// For each of those places, how many flags before it are clear.
constexpr auto kBytesBefore = [] {
  auto table = kPlaces;
  for (auto& places : table) {
    for (std::size_t i = 0; i < kGroup; ++i) {
      places[i] = static_cast<std::uint8_t>(places[i] - i);
    }
  }
  return table;
}();

using GroupBytes = std::array<std::uint8_t, kGroup>;

// Writes `base` plus each of `amounts`, which are doubled kDoublings times.
template <int kDoublings>
HWY_INLINE void write_group(const GroupBytes& amounts, std::size_t base, std::uint32_t* out) {
  const hn::CappedTag<std::uint32_t, kGroup> tag;
  const hn::Rebind<std::uint8_t, decltype(tag)> bytes;
  for (std::size_t at = 0; at < kGroup; at += hn::Lanes(tag)) {
    const auto wide = hn::PromoteTo(tag, hn::LoadU(bytes, amounts.data() + at));
    hn::StoreU(
        hn::Add(hn::ShiftLeft<kDoublings>(wide), hn::Set(tag, static_cast<std::uint32_t>(base))),
        tag, out + at);
  }
}

// Both of these append a block of lines, in which `found` has a bit for each separator.

// The first separator, if any, is left out by a blend. The block is copied again over each other.
HWY_INLINE void split_long_lines(const char* block, std::uint64_t found, LineTarget target) {
  const BlockTag tag;
  const auto first = static_cast<std::size_t>(std::countr_zero(found));
  HWY_UNROLL(4)
  for (std::size_t at = 0; at < kBlock; at += hn::Lanes(tag)) {
    const auto bytes = hn::IfVecThenElse(hn::LoadU(tag, first_bytes(first) + at),
                                         load_bytes(block + at), load_bytes(block + at + 1));
    hn::StoreU(bytes, tag, reinterpret_cast<std::uint8_t*>(target.text + target.size + at));
  }
  *target.ends++ = static_cast<std::uint32_t>(target.size + first);
  while ((found &= found - 1) != 0) {
    --target.size;
    const auto at = static_cast<std::size_t>(std::countr_zero(found));
    copy_block<kBlock>(target.text + (target.size + at), block + at + 1);
    *target.ends++ = static_cast<std::uint32_t>(target.size + at);
  }
}

// Closes the gaps in each group of bytes with a shuffle.
HWY_INLINE void split_short_lines(const char* block, std::uint64_t found, LineTarget target) {
#if HWY_TARGET == HWY_SCALAR
  split_long_lines(block, found, target);
#else
  const hn::Full64<std::uint8_t> tag;
  HWY_UNROLL(8)
  for (std::size_t first = 0; first < kBlock; first += kGroup) {
    const std::size_t flags = found >> first & 0xFF;
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(block + first));
    hn::StoreU(hn::TableLookupBytes(bytes, hn::LoadU(tag, kPlaces[flags ^ 0xFF].data())), tag,
               reinterpret_cast<std::uint8_t*>(target.text + target.size));
    write_group<0>(kBytesBefore[flags], target.size, target.ends);
    const auto separators = static_cast<std::size_t>(__builtin_popcountll(flags));
    target.ends += separators;
    target.size += kGroup - separators;
  }
#endif
}

template <auto kSplitBlock>
bool split_blocks(std::string_view lines, char separator, std::size_t separators,
                  LineTarget& target) {
  LineTarget next = target;
  for (std::size_t from = 0; from < lines.size(); from += kBlock) {
    const char* block = lines.data() + from;
    std::uint64_t found = block_bits([&](std::size_t at) HWY_ATTR {
      return hn::Eq(load_bytes(block + at), all_bytes(separator));
    });
    const std::size_t size = std::min(kBlock, lines.size() - from);
    if (size < kBlock) {
      found &= (std::uint64_t{1} << size) - 1;
    }
    const auto here = static_cast<std::size_t>(__builtin_popcountll(found));
    if (here > separators || separators - here > lines.size() - from - size) {
      return false;
    }
    separators -= here;
    kSplitBlock(block, found, next);
    next.size += size - here;
    next.ends += here;
  }
  target = next;
  return true;
}

bool split_kernel(std::string_view lines, char separator, std::size_t separators,
                  LineTarget& target) {
  constexpr std::size_t kShortLine = 12;
  return lines.size() < separators * kShortLine
             ? split_blocks<split_short_lines>(lines, separator, separators, target)
             : split_blocks<split_long_lines>(lines, separator, separators, target);
}

// A bit for each code of a group that ends a value. Every target compares signed lanes.
HWY_INLINE std::size_t endings_in(const std::uint16_t* codes, EndingCodes endings) {
  const hn::CappedTag<std::int16_t, kGroup> tag;
  const auto separator = hn::Set(tag, static_cast<std::int16_t>(endings.separator));
  const auto last_other = hn::Set(tag, static_cast<std::int16_t>(endings.first - 1));
  std::size_t flags = 0;
  for (std::size_t at = 0; at < kGroup; at += hn::Lanes(tag)) {
    const auto some = hn::LoadU(tag, reinterpret_cast<const std::int16_t*>(codes + at));
    GroupBytes bits;
    hn::StoreMaskBits(tag, hn::Or(hn::Eq(some, separator), hn::Gt(some, last_other)), bits.data());
    flags |= std::size_t{bits[0]} << at;
  }
  return flags;
}

// Stores limit the speed, so the ends of a group are written together.
HWY_INLINE std::uint32_t* write_ends(std::uint64_t lengths, std::size_t flags, std::size_t size,
                                     std::uint32_t* ends) {
  const std::uint64_t totals = lengths * 0x0101'0101'0101'0101;
  GroupBytes wanted;
#if HWY_TARGET == HWY_SCALAR
  std::ranges::transform(kPlaces[flags], wanted.begin(), [&](std::uint8_t place) {
    return static_cast<std::uint8_t>(totals >> 8 * place);
  });
#else
  const hn::Full64<std::uint8_t> group;
  hn::StoreU(hn::TableLookupBytes(hn::BitCast(group, hn::Set(hn::Full64<std::uint64_t>(), totals)),
                                  hn::LoadU(group, kPlaces[flags].data())),
             group, wanted.data());
#endif
  write_group<0>(wanted, size, ends);
  return ends + __builtin_popcountll(flags);
}

void expand_kernel(std::span<const std::uint16_t> codes, const TokenTexts tokens,
                   LineTarget& target) {
  char* const text = target.text;
  std::size_t size = target.size;
  std::uint32_t* ends = target.ends;
  const auto append = [&](std::size_t code) HWY_ATTR {
    const std::string_view token = tokens[code];
    std::memcpy(text + size, token.data(), kLongestToken);
    size += token.size();
    return std::uint64_t{token.size()};
  };
  for (; codes.size() >= kGroup; codes = codes.subspan(kGroup)) {
    const std::size_t start = size;
    std::uint64_t lengths = 0;
    // Loads compete with the stores, so each takes two codes.
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kGroup; i += 2) {
      const std::uint64_t two = opaque(load<std::uint32_t>(&codes[i]));
      lengths = opaque(lengths | append(two & 0xFFFF) << 8 * i);
      lengths = opaque(lengths | append(two >> 16) << 8 * (i + 1));
    }
    ends = write_ends(lengths, endings_in(codes.data(), tokens.endings), start, ends);
  }
  for (const std::size_t code : codes) {
    append(code);
    *ends = static_cast<std::uint32_t>(size);
    ends += tokens.endings.has(code) ? 1 : 0;
  }
  target = {text, size, ends};
}

// What lies past the last code adds only offsets past the last one.
void find_ends_kernel(std::span<const std::uint16_t> codes, EndingCodes endings,
                      std::uint32_t* offsets) {
  HWY_UNROLL(2)
  for (std::size_t first = 0; first < codes.size(); first += kGroup) {
    const std::size_t flags = endings_in(&codes[first], endings);
    write_group<1>(kPlaces[flags], 2 * (first + 1), offsets);
    offsets += __builtin_popcountll(flags);
  }
}

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(split_kernel);
HWY_EXPORT(expand_kernel);
HWY_EXPORT(find_ends_kernel);

bool split_lines(std::string_view lines, char separator, std::size_t separators,
                 LineTarget& target) {
  return HWY_DYNAMIC_DISPATCH(split_kernel)(lines, separator, separators, target);
}

void expand_tokens(std::span<const std::uint16_t> codes, const TokenTexts& tokens,
                   LineTarget& target) {
  HWY_DYNAMIC_DISPATCH(expand_kernel)(codes, tokens, target);
}

void find_value_ends(std::span<const std::uint16_t> codes, EndingCodes endings,
                     std::uint32_t* offsets) {
  HWY_DYNAMIC_DISPATCH(find_ends_kernel)(codes, endings, offsets);
}

}  // namespace colstash::detail::strings
#endif
