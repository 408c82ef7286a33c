// The kernels' short cuts, at the edges where they stop applying.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

#include "serde/encodings/numbers/bin_kernels.h"
#include "serde/encodings/numbers/find_kernels.h"
#include "serde/encodings/numbers/map_kernels.h"
#include "serde/encodings/numbers/pack_kernels.h"
#include "serde/encodings/numbers/reduce_kernels.h"
#include "serde/encodings/simd_targets.h"

// After simd_targets.h, which says which targets there are.
#include <hwy/targets.h>

namespace colstash::detail::numbers {
namespace {

constexpr std::uint64_t kHalf = std::uint64_t{1} << 31;

class LaneKernels : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

void check_extents(const std::vector<std::uint64_t>& lanes) {
  for (const std::uint64_t flip : {std::uint64_t{0}, sign_bit(8)}) {
    const auto [low, high] =
        std::ranges::minmax(lanes, {}, [&](std::uint64_t lane) { return lane ^ flip; });
    const Extent extent = reduce_kernels(8).extent(lanes.data(), lanes.size(), flip);
    ASSERT_EQ(extent.low, low);
    ASSERT_EQ(extent.high, high);
  }
}

TEST_P(LaneKernels, AnExtentHoldsWhereLanesWrapOrOneLiesFarFromTheFirst) {
  for (const std::uint64_t first : {std::uint64_t{0}, kHalf, sign_bit(8) - 1, lane_mask(8)}) {
    for (const std::uint64_t gap : {std::uint64_t{1}, kHalf - 1, kHalf, kHalf + 1, kHalf << 2}) {
      for (std::size_t place = 1; place < 19; ++place) {
        std::vector<std::uint64_t> lanes(19, first);
        lanes[place] = first + gap;
        check_extents(lanes);
        lanes[place] = first - gap;
        check_extents(lanes);
      }
    }
  }
}

template <class Narrow>
void check_widening(Line line) {
  std::vector<Narrow> narrow;
  std::vector<std::uint64_t> expected;
  for (std::uint64_t i = 0; i < 37; ++i) {
    narrow.push_back(static_cast<Narrow>(~(i * 0x0103'0507)));
    expected.push_back(line.base + (narrow.back() * line.factor));
  }
  std::vector<std::uint64_t> wide(narrow.size());
  map_kernels(8).widen(narrow.data(), sizeof(Narrow), narrow.size(), line, wide.data());
  EXPECT_EQ(wide, expected);
}

TEST_P(LaneKernels, WideningTakesFactorsOfAnySize) {
  for (const std::uint64_t factor : {std::uint64_t{1}, (2 * kHalf) - 1, 2 * kHalf, lane_mask(8)}) {
    check_widening<std::uint8_t>({lane_mask(8) - 5, factor});
    check_widening<std::uint16_t>({lane_mask(8) - 5, factor});
    check_widening<std::uint32_t>({lane_mask(8) - 5, factor});
  }
}

TEST_P(LaneKernels, WideTotalsEndAnywhereInAVector) {
  std::mt19937_64 random(1);
  for (std::size_t count = 0; count < 40; ++count) {
    std::vector<std::uint64_t> lanes(count + 1);
    std::ranges::generate(lanes, std::ref(random));
    const std::uint64_t start = random();
    std::vector<std::uint64_t> expected = lanes;
    std::inclusive_scan(lanes.begin(), lanes.end() - 1, expected.begin(), std::plus(), start);
    EXPECT_EQ(map_kernels(8).accumulate(lanes.data(), count, start),
              count == 0 ? start : expected[count - 1]);
    EXPECT_EQ(lanes, expected);
  }
}

template <class Lane>
void check_short_runs() {
  constexpr std::size_t kSpare = Buffer::kPadding / sizeof(Lane);
  std::mt19937_64 random(1);
  std::vector<Lane> values;
  std::vector<std::uint32_t> lasts;
  std::vector<Lane> all;
  while (all.size() < 12'000) {
    values.push_back(static_cast<Lane>(random()));
    all.insert(all.end(), values.size() == 1000 ? 5000 : 1 + (random() % 4), values.back());
    lasts.push_back(static_cast<std::uint32_t>(all.size() - 1));
  }
  values.resize(values.size() + kSpare);
  for (std::size_t begin = 0; begin < 20; ++begin) {
    const auto run = std::ranges::lower_bound(lasts, begin) - lasts.begin();
    for (const std::size_t count : {begin + 1, 2040 + begin, all.size() - begin}) {
      std::vector<Lane> out(count + kSpare);
      map_kernels(sizeof(Lane))
          .expand_short_runs(values.data() + run, lasts.data() + run, begin, count, out.data());
      ASSERT_TRUE(std::equal(out.data(), out.data() + count, &all[begin])) << begin << " " << count;
    }
  }
}

TEST_P(LaneKernels, ShortRunsExpandFromAnyPositionAndAcrossStretches) {
  check_short_runs<std::uint8_t>();
  check_short_runs<std::uint16_t>();
  check_short_runs<std::uint32_t>();
  check_short_runs<std::uint64_t>();
}

template <class Lane>
void check_sums_of_bins() {
  constexpr std::uint32_t kCount = 200;
  std::mt19937_64 random(2);
  for (unsigned bits = 1; bits <= std::min<unsigned>(13, 8 * sizeof(Lane)); ++bits) {
    std::vector<Lane> offsets(kCount + Buffer::kPadding);
    std::ranges::generate(offsets, [&] {
      return static_cast<Lane>((random() % 2 == 0 ? random() : ~std::uint64_t{0}) & low_bits(bits));
    });
    std::vector<std::uint8_t> packed(2 * kCount + Buffer::kPadding);
    bin_kernels(sizeof(Lane)).pack(offsets.data(), kCount, {0, bits}, packed.data());
    for (const std::uint64_t base :
         {std::uint64_t{0}, 0 - low_bits(bits) / 2, 0 - std::uint64_t{1}}) {
      for (std::uint32_t begin = 0; begin < 9; ++begin) {
        const std::array bounds{begin, kCount - 20 * begin};
        std::uint64_t expected = 0;
        for (std::size_t i = bounds[0]; i < bounds[1]; ++i) {
          expected += static_cast<Lane>(base + offsets[i]);
        }
        const std::uint8_t slot = 0;
        std::uint64_t sum = 0;
        bin_kernels(sizeof(Lane))
            .add_packed(packed.data(), {base, bits}, bounds.data(), &slot, 1, &sum);
        ASSERT_EQ(sum, expected) << bits << " bits above " << base;
      }
    }
  }
}

TEST_P(LaneKernels, ABinAddsUpExactlyWhereSomeOfItsLanesWrap) {
  check_sums_of_bins<std::uint8_t>();
  check_sums_of_bins<std::uint16_t>();
  check_sums_of_bins<std::uint32_t>();
  check_sums_of_bins<std::uint64_t>();
}

template <class Lane>
void check_searching(std::size_t length) {
  std::mt19937 random(static_cast<unsigned>(length));
  std::vector<Lane> lanes(300);
  std::ranges::generate(lanes, [&] { return static_cast<Lane>(random() % 4 == 0); });
  const std::size_t count = lanes.size() - length + 1;
  for (std::size_t start = 0; start < count; ++start) {
    const std::span pattern(&lanes[start], length);
    const auto first = std::ranges::search(lanes, pattern).begin() - lanes.begin();
    ASSERT_EQ(find_kernels(sizeof(Lane)).search(lanes.data(), count, pattern.data(), length),
              static_cast<std::size_t>(first));
  }
}

TEST_P(LaneKernels, ASearchFindsTheFirstPlaceOfAPatternAmongRuns) {
  for (const std::size_t length : {1, 2, 3, 12}) {
    check_searching<std::uint8_t>(length);
    check_searching<std::uint16_t>(length);
    check_searching<std::uint64_t>(length);
  }
}

// Values of all ones leave the kernels no room to spare.
template <class Lane>
void check_sums(unsigned bits, bool all_ones) {
  constexpr std::size_t kFrames = 267;  // more than a batch, and no multiple of eight
  std::mt19937_64 random(bits);
  std::vector<Lane> lanes(kFrames * kFrame);
  std::ranges::generate(lanes, [&] {
    return static_cast<Lane>((all_ones ? lane_mask(8) : random()) & low_bits(bits));
  });
  const std::size_t packed_lanes = bits * kFrame / (8 * sizeof(Lane));
  std::vector<Lane> packed(kFrames * packed_lanes);
  const PackKernels& kernels = pack_kernels(sizeof(Lane));
  for (std::size_t frame = 0; frame < kFrames; ++frame) {
    kernels.pack(&lanes[frame * kFrame], {0, bits}, &packed[frame * packed_lanes]);
  }
  const LaneSum total = std::accumulate(lanes.begin(), lanes.end(), LaneSum{0});
  EXPECT_TRUE(kernels.sum(packed.data(), bits, kFrames) == total) << bits << " bits";
  EXPECT_TRUE(reduce_kernels(sizeof(Lane)).sum(lanes.data(), lanes.size() - 1, 0) ==
              total - lanes.back())
      << bits << " bits";
}

TEST_P(LaneKernels, SumsAreExactForEveryNumberOfBitsPackedOrNot) {
  for (const std::size_t width : {1, 2, 4, 8}) {
    with_lane(width, []<class Lane>(Lane) {
      for (unsigned bits = 1; bits <= 8 * sizeof(Lane); ++bits) {
        check_sums<Lane>(bits, true);
        check_sums<Lane>(bits, false);
      }
    });
  }
}

bool is_chosen(std::int64_t targets) {
  hwy::ChosenTarget expected;
  expected.Update(targets | HWY_STATIC_TARGET);
  hwy::SetSupportedTargetsForTest(0);
  return hwy::GetChosenTarget().GetIndex() == expected.GetIndex();
}

TEST(SimdTargets, TheBestIsChosenButAvx512OnlyOnRequest) {
  setenv("COLSTASH_AVX512", "1", 1);
  EXPECT_TRUE(is_chosen(hwy::SupportedTargets()));
  unsetenv("COLSTASH_AVX512");
  EXPECT_TRUE(is_chosen(hwy::SupportedTargets() & ~HWY_AVX3));
}

INSTANTIATE_TEST_SUITE_P(EverySimdTarget, LaneKernels,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

}  // namespace
}  // namespace colstash::detail::numbers
