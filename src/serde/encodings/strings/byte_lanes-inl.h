// What the kernels share that work on blocks of text. Highway includes it once for each target.
#if defined(COLSTASH_BYTE_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COLSTASH_BYTE_LANES_INL_H
#undef COLSTASH_BYTE_LANES_INL_H
#else
#define COLSTASH_BYTE_LANES_INL_H
#endif

#include "serde/encodings/simd_targets.h"

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "serde/encodings/bytes.h"

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// As many bytes as a word has bits.
inline constexpr std::size_t kBlock = 64;
static_assert(kBlock <= Buffer::kPadding);

using BlockTag = hn::CappedTag<std::uint8_t, kBlock>;

HWY_INLINE hn::Vec<BlockTag> load_bytes(const char* text) {
  return hn::LoadU(BlockTag(), reinterpret_cast<const std::uint8_t*>(text));
}

HWY_INLINE hn::Vec<BlockTag> all_bytes(char byte) {
  return hn::Set(BlockTag(), static_cast<std::uint8_t>(byte));
}

/// A block whose first `count` bytes, at most all, have every bit set, and whose others have none.
HWY_INLINE const std::uint8_t* first_bytes(std::size_t count) {
  static constexpr auto kOnesAndZeros = [] {
    std::array<std::uint8_t, 2 * kBlock> bytes{};
    std::fill_n(bytes.begin(), kBlock, 0xFF);
    return bytes;
  }();
  return kOnesAndZeros.data() + kBlock - count;
}

/// A bit for each byte of a block. `test(at)` gives the mask of the vector that begins there.
template <class Test>
HWY_INLINE std::uint64_t block_bits(Test test) {
  constexpr std::size_t kLanes = hn::MaxLanes(BlockTag());
  using Bits = hwy::UnsignedFromSize<(kLanes + 7) / 8>;
  std::uint64_t found = 0;
  HWY_UNROLL(4)
  for (std::size_t at = 0; at < kBlock; at += kLanes) {
    std::array<std::uint8_t, sizeof(found)> bits;
    hn::StoreMaskBits(BlockTag(), test(at), bits.data());
    found |= std::uint64_t{load<Bits>(bits.data())} << at;
  }
  return found;
}

/// Copies kSize bytes. Where the ranges overlap, only the bytes before `to` are sure to be copied.
template <std::size_t kSize>
HWY_INLINE void copy_block(char* to, const char* from) {
  if constexpr (kSize <= 16 || HWY_MAX_BYTES <= 16) {
    std::array<char, kSize> block;
    std::memcpy(block.data(), from, kSize);
    std::memcpy(to, block.data(), kSize);
  } else {
    const hn::CappedTag<std::uint8_t, kSize> tag;
    HWY_UNROLL(2)
    for (std::size_t i = 0; i < kSize; i += hn::Lanes(tag)) {
      hn::StoreU(hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(from + i)), tag,
                 reinterpret_cast<std::uint8_t*>(to + i));
    }
  }
}

/// The same for `length` bytes, in whole blocks: it reads and writes up to kBlock bytes too many.
template <std::size_t kSize>
HWY_INLINE void copy_text(char* to, const char* from, std::size_t length) {
  copy_block<kSize>(to, from);
  for (std::size_t done = kSize; HWY_UNLIKELY(done < length); done += kBlock) {
    copy_block<kBlock>(to + done, from + done);
  }
}

}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
