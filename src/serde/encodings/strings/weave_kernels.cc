#include "serde/encodings/strings/weave_kernels.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/weave_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR
std::size_t weave_kernel(const EvenRows& /*rows*/, std::size_t /*count*/, char* /*out*/) {
  return 0;
}
#else
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kBlock = 16;
constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kLongestRow = 48;

// The bytes of a row, and of a block after it.
struct Layout {
  using Bytes = std::array<std::uint8_t, kLongestRow + kBlock>;

  explicit Layout(const EvenRows& rows) {
    const std::size_t first = rows.before.size();
    const std::size_t end = first + rows.length;
    std::copy(rows.before.begin(), rows.before.end(), text.begin());
    std::copy(rows.after.begin(), rows.after.end(), text.begin() + end);
    for (std::size_t at = 0; at < rows.size(); ++at) {
      is_text[at] = at < first || at >= end ? 0xFF : 0;
      source[at] = static_cast<std::uint8_t>(at < end ? std::max(at, first) - first : rows.stride);
    }
    for (std::size_t at = 0; at < kBlock; ++at) {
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
// So the text is written in blocks, whose layout repeats after a round of kBlock rows.
std::size_t weave_kernel(const EvenRows& rows, std::size_t count, char* out) {
  constexpr std::size_t kFewestRounds = 8;
  const std::size_t size = rows.size();
  const std::size_t rounds = count / kBlock;
  // A block's digits must lie within a block.
  if (size < rows.stride || size > kLongestRow || rounds < kFewestRounds) {
    return 0;
  }
  const hn::Full128<std::uint8_t> tag;
  const Layout layout(rows);
  const std::size_t digits_step = kBlock * rows.stride;
  const auto* digits = reinterpret_cast<const std::uint8_t*>(rows.digits);
  for (std::size_t block = 0, at = 0; block < size; ++block) {
    const auto text = hn::LoadU(tag, &layout.text[at]);
    const auto order =
        hn::Or(hn::Sub(hn::LoadU(tag, &layout.source[at]), hn::Set(tag, layout.source[at])),
               hn::LoadU(tag, &layout.is_text[at]));
    const std::uint8_t* from = digits + layout.source[at];
    auto* to = reinterpret_cast<std::uint8_t*>(out) + block * kBlock;
    HWY_UNROLL(4)
    for (std::size_t round = 0; round < rounds; ++round) {
      const auto own = hn::TableLookupBytesOr0(hn::LoadU(tag, from + round * digits_step), order);
      hn::StoreU(hn::Or(text, own), tag, to + round * kBlock * size);
    }
    // The CPU does not foresee these stores, so the text of the next call is fetched meanwhile.
    for (std::size_t ahead = 0; ahead < rounds * kBlock; ahead += kCacheLine) {
      __builtin_prefetch(out + (size + block) * rounds * kBlock + ahead, 1);
    }
    for (at += kBlock; at >= size; at -= size) {
      digits += rows.stride;
    }
  }
  return rounds * kBlock;
}
#endif

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(weave_kernel);

std::size_t weave_rows(const EvenRows& rows, std::size_t count, char* out) {
  return HWY_DYNAMIC_DISPATCH(weave_kernel)(rows, count, out);
}

}  // namespace colstash::detail::strings
#endif
