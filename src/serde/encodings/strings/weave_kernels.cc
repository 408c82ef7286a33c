#include "serde/encodings/strings/weave_kernels.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/weave_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "serde/encodings/strings/byte_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

constexpr BlockTag kBytes;

HWY_INLINE hn::Vec<BlockTag> overlay_at(const Overlay& overlay, std::size_t at) {
  return hn::OrAnd(load_bytes(overlay.text + at), load_bytes(overlay.mask + at),
                   hn::Set(kBytes, overlay.bits));
}

void write_overlay_kernel(const Overlay& overlay, char* out) {
  const Overlay local = overlay;  // which the stores cannot change
  HWY_UNROLL(4)
  for (std::size_t at = 0; at < local.size; at += hn::Lanes(kBytes)) {
    hn::StoreU(overlay_at(local, at), kBytes, reinterpret_cast<std::uint8_t*>(out + at));
  }
}

bool is_overlay_kernel(const Overlay& overlay, const char* found) {
  const auto differences_at = [&](std::size_t at) HWY_ATTR {
    return hn::Xor(overlay_at(overlay, at), load_bytes(found + at));
  };
  const std::size_t whole = overlay.size - overlay.size % hn::Lanes(kBytes);
  auto differences =
      hn::IfThenElseZero(hn::FirstN(kBytes, overlay.size - whole), differences_at(whole));
  for (std::size_t at = 0; at < whole; at += hn::Lanes(kBytes)) {
    differences = hn::Or(differences, differences_at(at));
  }
  return hn::AllTrue(kBytes, hn::Eq(differences, hn::Zero(kBytes)));
}

#if HWY_TARGET == HWY_SCALAR
std::size_t weave_kernel(const EvenRows& /*rows*/, std::size_t /*count*/, char* /*out*/) {
  return 0;
}
#else
constexpr std::size_t kShuffled = 16;
constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kLongestRow = 48;

// The bytes of a row, and of a block after it.
struct Layout {
  using Bytes = std::array<std::uint8_t, kLongestRow + kShuffled>;

  explicit Layout(const EvenRows& rows) {
    const std::size_t first = rows.before.size();
    const std::size_t end = first + rows.length;
    std::copy(rows.before.begin(), rows.before.end(), text.begin());
    std::copy(rows.after.begin(), rows.after.end(), text.begin() + end);
    for (std::size_t at = 0; at < rows.size(); ++at) {
      is_text[at] = at < first || at >= end ? 0xFF : 0;
      source[at] = static_cast<std::uint8_t>(at < end ? std::max(at, first) - first : rows.stride);
    }
    for (std::size_t at = 0; at < kShuffled; ++at) {
      text[at + rows.size()] = text[at];
      is_text[at + rows.size()] = is_text[at];
      source[at + rows.size()] = static_cast<std::uint8_t>(source[at] + rows.stride);
    }
  }

  Bytes text{};  // Zero at a digit.
  Bytes is_text{};
  Bytes source{};  // Where in the digits the next one is.
};

// A store for each row would often straddle two blocks of memory, which is several times slower.
// So the text is written in blocks, whose layout repeats after a round of kShuffled rows.
std::size_t weave_kernel(const EvenRows& rows, std::size_t count, char* out) {
  constexpr std::size_t kFewestRounds = 8;
  const std::size_t size = rows.size();
  const std::size_t rounds = count / kShuffled;
  // A block's digits must lie within a block.
  if (size < rows.stride || size > kLongestRow || rounds < kFewestRounds) {
    return 0;
  }
  const hn::Full128<std::uint8_t> tag;
  const Layout layout(rows);
  const std::size_t digits_step = kShuffled * rows.stride;
  const auto* digits = reinterpret_cast<const std::uint8_t*>(rows.digits);
  for (std::size_t block = 0, at = 0; block < size; ++block) {
    const auto text = hn::LoadU(tag, &layout.text[at]);
    const auto order =
        hn::Or(hn::Sub(hn::LoadU(tag, &layout.source[at]), hn::Set(tag, layout.source[at])),
               hn::LoadU(tag, &layout.is_text[at]));
    const std::uint8_t* from = digits + layout.source[at];
    auto* to = reinterpret_cast<std::uint8_t*>(out) + block * kShuffled;
    HWY_UNROLL(4)
    for (std::size_t round = 0; round < rounds; ++round) {
      const auto own = hn::TableLookupBytesOr0(hn::LoadU(tag, from + round * digits_step), order);
      hn::StoreU(hn::Or(text, own), tag, to + round * kShuffled * size);
    }
    // The CPU does not foresee these stores, so the text of the next call is fetched meanwhile.
    for (std::size_t ahead = 0; ahead < rounds * kShuffled; ahead += kCacheLine) {
      __builtin_prefetch(out + (size + block) * rounds * kShuffled + ahead, 1);
    }
    for (at += kShuffled; at >= size; at -= size) {
      digits += rows.stride;
    }
  }
  return rounds * kShuffled;
}
#endif

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(weave_kernel);
HWY_EXPORT(write_overlay_kernel);
HWY_EXPORT(is_overlay_kernel);

void write_overlay(const Overlay& overlay, char* out) {
  HWY_DYNAMIC_DISPATCH(write_overlay_kernel)(overlay, out);
}

bool is_overlay(const Overlay& overlay, const char* found) {
  return HWY_DYNAMIC_DISPATCH(is_overlay_kernel)(overlay, found);
}

std::size_t weave_rows(const EvenRows& rows, std::size_t count, char* out) {
  return HWY_DYNAMIC_DISPATCH(weave_kernel)(rows, count, out);
}

}  // namespace colstash::detail::strings
#endif
