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

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kBlock = 64;

// A bit for each byte of a block.
HWY_INLINE std::uint64_t separators_in(const char* block, char separator) {
  const hn::CappedTag<std::uint8_t, kBlock> tag;
  const auto wanted = hn::Set(tag, static_cast<std::uint8_t>(separator));
  std::uint64_t found = 0;
  for (std::size_t at = 0; at < kBlock; at += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(block + at));
    std::array<std::uint8_t, sizeof(found)> bits{};
    hn::StoreMaskBits(tag, hn::Eq(bytes, wanted), bits.data());
    found |= load<std::uint64_t>(bits.data()) << at;
  }
  return found;
}

// Copies each block whole, and again from after each of its separators, over the separator.
bool split_kernel(std::string_view lines, char separator, std::size_t separators,
                  LineTarget& target) {
  auto [text, size, ends] = target;
  for (std::size_t from = 0; from < lines.size(); from += kBlock) {
    const char* block = lines.data() + from;
    std::uint64_t found = separators_in(block, separator);
    if (lines.size() - from < kBlock) {
      found &= (std::uint64_t{1} << (lines.size() - from)) - 1;
    }
    const auto here = static_cast<std::size_t>(__builtin_popcountll(found));
    const std::size_t bytes_after = lines.size() - std::min(lines.size(), from + kBlock);
    if (here > separators || separators - here > bytes_after) {
      return false;
    }
    separators -= here;
    std::memcpy(text + size, block, kBlock);
    for (; found != 0; found &= found - 1, --size) {
      const auto at = static_cast<std::size_t>(std::countr_zero(found));
      std::memcpy(text + (size + at), block + at + 1, kBlock);
      *ends++ = static_cast<std::uint32_t>(size + at);
    }
    size += std::min(kBlock, lines.size() - from);
  }
  target = {text, size, ends};
  return true;
}

// Tokens whose steps fill a word, and whose text is short enough for a byte to count.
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

// Stores limit the speed, so the ends of a group are written together.
HWY_INLINE std::uint32_t* write_ends(std::uint64_t steps, std::size_t size, std::uint32_t* ends) {
  constexpr std::uint64_t kOnes = 0x0101'0101'0101'0101;
  constexpr std::uint64_t kGatherTopBits = 0x0002'0408'1020'4081;
  const std::uint64_t flags = (steps & kOnes * kEndsValue) * kGatherTopBits >> 56;
  const std::uint64_t totals = (steps & ~(kOnes * kEndsValue)) * kOnes;
  std::array<std::uint8_t, kGroup> wanted;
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
  const hn::CappedTag<std::uint32_t, kGroup> tag;
  const hn::Rebind<std::uint8_t, decltype(tag)> bytes;
  for (std::size_t at = 0; at < kGroup; at += hn::Lanes(tag)) {
    hn::StoreU(hn::Add(hn::PromoteTo(tag, hn::LoadU(bytes, wanted.data() + at)),
                       hn::Set(tag, static_cast<std::uint32_t>(size))),
               tag, ends + at);
  }
  return ends + std::popcount(flags);
}

void expand_kernel(std::span<const std::uint16_t> codes, const char* tokens,
                   const std::uint8_t* steps, LineTarget& target) {
  char* const text = target.text;
  std::size_t size = target.size;
  std::uint32_t* ends = target.ends;
  const auto append = [&](std::size_t code) HWY_ATTR {
    const std::uint64_t step = steps[code];
    std::memcpy(text + size, tokens + code * kLongestToken, kLongestToken);
    size += step % kEndsValue;
    return step;
  };
  for (; codes.size() >= kGroup; codes = codes.subspan(kGroup)) {
    const std::size_t start = size;
    std::uint64_t taken = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kGroup; ++i) {
      taken |= append(codes[i]) << 8 * i;
    }
    ends = write_ends(taken, start, ends);
  }
  for (const std::size_t code : codes) {
    if (append(code) >= kEndsValue) {
      *ends++ = static_cast<std::uint32_t>(size);
    }
  }
  target = {text, size, ends};
}

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(split_kernel);
HWY_EXPORT(expand_kernel);

bool split_lines(std::string_view lines, char separator, std::size_t separators,
                 LineTarget& target) {
  return HWY_DYNAMIC_DISPATCH(split_kernel)(lines, separator, separators, target);
}

void expand_tokens(std::span<const std::uint16_t> codes, const char* tokens,
                   const std::uint8_t* steps, LineTarget& target) {
  HWY_DYNAMIC_DISPATCH(expand_kernel)(codes, tokens, steps, target);
}

}  // namespace colstash::detail::strings
#endif
