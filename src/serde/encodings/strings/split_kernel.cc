#include "serde/encodings/strings/split_kernel.h"

#include <algorithm>
#include <array>
#include <bit>

#include "serde/encodings/simd_targets.h"
#include "serde/encodings/strings/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/split_kernel.cc"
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
void split_kernel(std::string_view lines, char separator, char* text, std::size_t size,
                  std::uint32_t* ends) {
  for (std::size_t from = 0; from < lines.size(); from += kBlock) {
    const char* block = lines.data() + from;
    std::uint64_t found = separators_in(block, separator);
    if (lines.size() - from < kBlock) {
      found &= (std::uint64_t{1} << (lines.size() - from)) - 1;
    }
    std::memcpy(text + size, block, kBlock);
    for (; found != 0; found &= found - 1, --size) {
      const auto at = static_cast<std::size_t>(std::countr_zero(found));
      std::memcpy(text + (size + at), block + at + 1, kBlock);
      *ends++ = static_cast<std::uint32_t>(size + at);
    }
    size += kBlock;
  }
}

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(split_kernel);

void split_lines(std::string_view lines, char separator, char* text, std::size_t size,
                 std::uint32_t* ends) {
  HWY_DYNAMIC_DISPATCH(split_kernel)(lines, separator, text, size, ends);
}

}  // namespace colstash::detail::strings
#endif
