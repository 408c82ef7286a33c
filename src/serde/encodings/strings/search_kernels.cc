#include "serde/encodings/strings/search_kernels.h"

#include <algorithm>
#include <array>

#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/encodings/strings/search_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "serde/encodings/strings/byte_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::strings::HWY_NAMESPACE {
namespace {

constexpr std::size_t kBlocks = 64;
constexpr std::size_t kWindow = kBlocks * kBlock;

// A bit for each place in a block where the needle's first, middle and last bytes are found.
HWY_INLINE std::uint64_t hits_in(const char* block, std::string_view needle) {
  const auto has = [&](std::size_t at, std::size_t index) HWY_ATTR {
    return hn::Eq(load_bytes(block + at + index), all_bytes(needle[index]));
  };
  return block_bits([&](std::size_t at) HWY_ATTR {
    return hn::And(hn::And(has(at, 0), has(at, needle.size() / 2)), has(at, needle.size() - 1));
  });
}

// Counts the hits before the end of each value, so that no branch depends on where they are.
void rule_out_kernel(const Strings values, std::string_view needle, std::uint8_t* flags) {
  const std::size_t end = values.offsets[values.count];
  std::array<std::uint64_t, kBlocks> hits;
  std::array<std::uint32_t, kBlocks> hits_before;
  std::uint32_t all_hits = 0;
  std::uint32_t before_value = 0;
  std::size_t row = 0;
  for (std::size_t start = values.offsets[0]; row < values.count; start += kWindow) {
    const std::size_t blocks = std::min(kBlocks, (end - start) / kBlock + 1);
    for (std::size_t i = 0; i < blocks; ++i) {
      const std::size_t at = start + i * kBlock;
      hits[i] = at + needle.size() <= end ? hits_in(values.bytes + at, needle) : 0;
      hits_before[i] = all_hits;
      all_hits += static_cast<std::uint32_t>(__builtin_popcountll(hits[i]));
    }
    for (; row < values.count && values.offsets[row + 1] < start + kWindow; ++row) {
      const std::size_t place = values.offsets[row + 1] - start;
      const std::uint64_t earlier =
          hits[place / kBlock] & ((std::uint64_t{1} << place % kBlock) - 1);
      const std::uint32_t before_next =
          hits_before[place / kBlock] + static_cast<std::uint32_t>(__builtin_popcountll(earlier));
      flags[row] &= static_cast<std::uint8_t>(before_next != before_value);
      before_value = before_next;
    }
  }
}

}  // namespace
}  // namespace colstash::detail::strings::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::strings {

HWY_EXPORT(rule_out_kernel);

void rule_out_lacking(const Strings& values, std::string_view needle, std::uint8_t* flags) {
  HWY_DYNAMIC_DISPATCH(rule_out_kernel)(values, needle, flags);
}

}  // namespace colstash::detail::strings
#endif
