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

// Copies each block whole, and again from after each of its separators, over the separator.
bool split_kernel(std::string_view lines, char separator, std::size_t separators,
                  LineTarget& target) {
  auto [text, size, ends] = target;
  for (std::size_t from = 0; from < lines.size(); from += kBlock) {
    const char* block = lines.data() + from;
    std::uint64_t found = block_bits([&](std::size_t at) HWY_ATTR {
      return hn::Eq(load_bytes(block + at), all_bytes(separator));
    });
    if (lines.size() - from < kBlock) {
      found &= (std::uint64_t{1} << (lines.size() - from)) - 1;
    }
    const auto here = static_cast<std::size_t>(__builtin_popcountll(found));
    const std::size_t bytes_after = lines.size() - std::min(lines.size(), from + kBlock);
    if (here > separators || separators - here > bytes_after) {
      return false;
    }
    separators -= here;
    copy_block<kBlock>(text + size, block);
    for (; found != 0; found &= found - 1, --size) {
      const auto at = static_cast<std::size_t>(std::countr_zero(found));
      copy_block<kBlock>(text + (size + at), block + at + 1);
      *ends++ = static_cast<std::uint32_t>(size + at);
    }
    size += std::min(kBlock, lines.size() - from);
  }
  target = {text, size, ends};
  return true;
}

// Tokens whose lengths fill a word, and whose text is short enough for a byte to count.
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
