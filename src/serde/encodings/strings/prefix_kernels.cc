#include "serde/encodings/strings/prefix_kernels.h"

#include <algorithm>
#include <numeric>

#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/prefix_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "serde/encodings/strings/byte_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

static_assert(kBlock <= kBeforeSuffixes);

// The first kHead bytes of each value stay in registers for the next: loading what has just been
// stored in pieces would stall. With kLong, values often go on past those, and no branch asks.
template <std::size_t kHead, bool kLong>
void join(const std::uint32_t* prefixes, const Strings suffixes, char* text, std::size_t end,
          std::uint32_t* ends) {
  const hn::CappedTag<std::uint8_t, kHead> tag;
  constexpr std::size_t kLanes = hn::MaxLanes(decltype(tag)());
  decltype(hn::Zero(tag)) head[kHead / kLanes];
  HWY_UNROLL(4)
  for (auto& part : head) {
    part = hn::Zero(tag);
  }
  const char* previous = text + end;
  for (std::size_t i = 0; i < suffixes.count; ++i) {
    const std::size_t prefix = prefixes[i];
    const std::string_view suffix = suffixes[i];
    const std::size_t kept = std::min(prefix, kHead);
    const auto* own = reinterpret_cast<const std::uint8_t*>(suffix.data() - kept);
    const std::uint8_t* mask = first_bytes(kept);
    char* out = text + end;
    HWY_UNROLL(4)
    for (std::size_t at = 0; at < kHead; at += kLanes) {
      auto& part = head[at / kLanes];
      part = hn::IfVecThenElse(hn::LoadU(tag, mask + at), part, hn::LoadU(tag, own + at));
      hn::StoreU(part, tag, reinterpret_cast<std::uint8_t*>(out + at));
    }
    if (kLong || prefix + suffix.size() > kHead) {
      if (prefix > kHead) {
        copy_text<kBlock / 2>(out + kHead, previous + kHead, prefix - kHead);
      }
      copy_text<kLong ? kBlock : kBlock / 2>(out + prefix, suffix.data(), suffix.size());
    }
    previous = out;
    end += prefix + suffix.size();
    ends[i] = static_cast<std::uint32_t>(end);
  }
}

void join_kernel(const std::uint32_t* prefixes, const Strings& suffixes, std::uint32_t* ends,
                 Buffer& bytes) {
  const std::size_t count = suffixes.count;
  const std::size_t shared = std::accumulate(prefixes, prefixes + count, std::uint32_t{0});
  const std::size_t size = shared + suffixes.offsets[count] - suffixes.offsets[0];
  const std::size_t base = bytes.size();
  bytes.extend(size);
  constexpr std::size_t kShortHead = kBlock / 2;
  const auto kernel = shared > count * kShortHead ? join<kBlock, true>
                      : size > count * kShortHead ? join<kShortHead, true>
                                                  : join<kShortHead, false>;
  kernel(prefixes, suffixes, bytes.data<char>(), base, ends);
}

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(join_kernel);

void join_prefixes(const std::uint32_t* prefixes, const Strings& suffixes, std::uint32_t* ends,
                   Buffer& bytes) {
  HWY_DYNAMIC_DISPATCH(join_kernel)(prefixes, suffixes, ends, bytes);
}

}  // namespace colstash::detail::strings
#endif
