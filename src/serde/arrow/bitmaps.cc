#include "serde/arrow/bitmaps.h"

#include <algorithm>

#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/arrow/bitmaps.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using ByteLanes = hn::CappedTag<std::uint8_t, 64>;
constexpr std::size_t kLanes = hn::MaxLanes(ByteLanes());
/// Highway may touch this many bits for a mask of any size.
constexpr std::size_t kMaskBits = 64;

// Each of these does whole vectors, if one has whole bytes of bits, and returns the rows done.

std::size_t unpack_vectors(const std::uint8_t* bits, std::size_t count, std::uint8_t* out) {
  const ByteLanes lanes;
  std::size_t done = 0;
  for (; kLanes >= 8 && done + kMaskBits <= count; done += kLanes) {
    const auto mask = hn::LoadMaskBits(lanes, bits + done / 8);
    hn::StoreU(hn::IfThenElseZero(mask, hn::Set(lanes, 1)), lanes, out + done);
  }
  return done;
}

std::size_t pack_vectors(const std::uint8_t* bytes, std::size_t count, std::uint8_t* out,
                         std::size_t* set) {
  const ByteLanes lanes;
  std::size_t done = 0;
  std::size_t total = 0;
  for (; kLanes >= 8 && done + kMaskBits <= count; done += kLanes) {
    const auto mask = hn::Ne(hn::LoadU(lanes, bytes + done), hn::Zero(lanes));
    total += hn::CountTrue(lanes, mask);
    hn::StoreMaskBits(lanes, mask, out + done / 8);
  }
  *set = total;
  return done;
}

}  // namespace
}  // namespace colstash::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail {

HWY_EXPORT(unpack_vectors);
HWY_EXPORT(pack_vectors);

void unpack_bitmap(const std::byte* bits, std::size_t first, std::size_t count, std::uint8_t* out) {
  std::size_t done = 0;
  const auto unpack_up_to = [&](std::size_t end) {
    for (; done < end; ++done) {
      out[done] = bit_at(bits, first + done) ? 1 : 0;
    }
  };
  unpack_up_to(std::min(count, (8 - first % 8) % 8));
  const auto* whole_bytes = reinterpret_cast<const std::uint8_t*>(bits) + (first + done) / 8;
  done += HWY_DYNAMIC_DISPATCH(unpack_vectors)(whole_bytes, count - done, out + done);
  unpack_up_to(count);
}

std::size_t pack_bitmap(const std::uint8_t* bytes, std::size_t count, std::byte* out) {
  auto* bits = reinterpret_cast<std::uint8_t*>(out);
  std::size_t set = 0;
  const std::size_t done = HWY_DYNAMIC_DISPATCH(pack_vectors)(bytes, count, bits, &set);
  std::fill(bits + done / 8, bits + (count + 7) / 8, 0);
  for (std::size_t row = done; row < count; ++row) {
    const unsigned bit = bytes[row] != 0 ? 1 : 0;
    bits[row / 8] = static_cast<std::uint8_t>(bits[row / 8] | bit << (row % 8));
    set += bit;
  }
  return set;
}

}  // namespace colstash::detail
#endif
