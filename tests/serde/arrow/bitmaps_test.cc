#include "serde/arrow/bitmaps.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "serde/encodings/simd_targets.h"
#include "test_array.h"

// After simd_targets.h, which says which targets there are.
#include <hwy/targets.h>

namespace colstash::testing {
namespace {

void check_every_length_and_offset() {
  std::mt19937 random(1);
  for (std::size_t count = 1; count <= 200; ++count) {
    std::string flags;
    std::vector<std::uint8_t> bytes;
    for (std::size_t row = 0; row < count; ++row) {
      flags += random() % 2 == 0 ? '0' : '1';
      bytes.push_back(flags.back() == '0' ? 0 : static_cast<std::uint8_t>(1 + random() % 255));
    }
    std::vector<std::byte> packed((count + 7) / 8, std::byte{0xff});
    ASSERT_EQ(detail::pack_bitmap(bytes.data(), count, packed.data()),
              static_cast<std::size_t>(std::ranges::count(flags, '1')));
    ASSERT_EQ(raw(packed), bits(flags));

    for (std::size_t first = 0; first < std::min<std::size_t>(count, 10); ++first) {
      std::vector<std::uint8_t> unpacked(count - first, 9);
      detail::unpack_bitmap(packed.data(), first, unpacked.size(), unpacked.data());
      ASSERT_TRUE(std::ranges::equal(unpacked, flags.substr(first), {}, {},
                                     [](char flag) { return flag - '0'; }))
          << count << " bits from " << first;
    }
  }
}

TEST(ArrowBitmaps, EveryLengthAndOffsetConvertsOnEverySimdTarget) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check_every_length_and_offset();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace colstash::testing
