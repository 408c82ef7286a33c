#include "serde/predict/search_kernels.h"

#include <algorithm>

#include "serde/encodings/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "serde/predict/search_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace colstash::detail::predict::HWY_NAMESPACE {
namespace {

// The plain loops here are written so that the compiler suits them to each target.

void count_agreements(const std::uint8_t* table, std::size_t columns,
                      std::span<const RowPair> pairs, std::uint8_t* HWY_RESTRICT known,
                      std::uint8_t* HWY_RESTRICT equal) {
  std::fill_n(known, columns, 0);
  std::fill_n(equal, columns, 0);
  for (const RowPair pair : pairs) {
    const std::uint8_t* first = table + pair[0] * columns;
    const std::uint8_t* second = table + pair[1] * columns;
    for (std::size_t i = 0; i < columns; ++i) {
      known[i] = static_cast<std::uint8_t>(known[i] + ((first[i] != 0) & (second[i] != 0)));
      equal[i] = static_cast<std::uint8_t>(equal[i] + ((first[i] != 0) & (first[i] == second[i])));
    }
  }
}

void compare_trends(const Trend& trend, std::span<const Trend> others,
                    float* HWY_RESTRICT sureness) {
  for (const Trend& other : others) {
    int together = 0;
    int opposed = 0;
    for (std::size_t word = 0; word < trend.moves.size(); ++word) {
      const std::uint64_t both = trend.moves[word] & other.moves[word];
      together += __builtin_popcountll(both);
      opposed += __builtin_popcountll(both & (trend.rises[word] ^ other.rises[word]));
    }
    const int excess = together - 2 * opposed;
    *sureness++ = static_cast<float>(excess * excess) / static_cast<float>(together + 1);
  }
}

const SearchKernels* select_search() {
  static constexpr SearchKernels kKernels{count_agreements, compare_trends};
  return &kKernels;
}

}  // namespace
}  // namespace colstash::detail::predict::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace colstash::detail::predict {

HWY_EXPORT(select_search);

const SearchKernels& search_kernels() {
  return *HWY_DYNAMIC_DISPATCH(select_search)();
}

}  // namespace colstash::detail::predict
#endif
