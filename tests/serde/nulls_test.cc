#include "serde/column/nulls.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "colstash/error.h"
#include "serde/encodings/simd_targets.h"

// After simd_targets.h, which says which targets there are.
#include <hwy/targets.h>

namespace colstash::detail {
namespace {

void check_spreading(std::size_t width, std::size_t rows, unsigned percent_null) {
  SCOPED_TRACE(message(rows, " rows of ", width, " bytes, ", percent_null, "% null"));
  std::mt19937 random(static_cast<unsigned>(rows));
  std::vector<std::uint8_t> validity;
  std::vector<std::uint8_t> values;
  std::vector<std::uint8_t> expected;
  for (std::size_t row = 0; row < rows; ++row) {
    validity.push_back(random() % 100 < percent_null ? 0 : 1);
    for (std::size_t byte = 0; byte < width; ++byte) {
      expected.push_back(static_cast<std::uint8_t>(validity.back() * (1 + (random() % 255))));
      if (validity.back() != 0) {
        values.push_back(expected.back());
      }
    }
  }
  const std::size_t valid = values.size() / width;
  std::vector<std::uint8_t> packed((valid + 1) * width);
  drop_nulls(expected.data(), width, validity, packed.data());
  packed.resize(valid * width);
  ASSERT_EQ(packed, values);

  values.resize(expected.size(), 0xEE);
  spread_values(values.data(), width, validity, valid);
  ASSERT_EQ(values, expected);
}

void check_spreading_ends(std::size_t rows, unsigned percent_null) {
  SCOPED_TRACE(message("the ends of ", rows, " rows, ", percent_null, "% null"));
  std::mt19937 random(static_cast<unsigned>(rows));
  std::vector<std::uint8_t> validity;
  std::vector<std::uint32_t> offsets{3};
  std::vector<std::uint32_t> expected{3};
  for (std::size_t row = 0; row < rows; ++row) {
    validity.push_back(random() % 100 < percent_null ? 0 : 1);
    if (validity.back() != 0) {
      offsets.push_back(offsets.back() + (random() % 9));
    }
    expected.push_back(offsets.back());
  }
  const std::size_t valid = offsets.size() - 1;
  offsets.resize(expected.size(), 0xEEEE);
  spread_ends(offsets.data() + 1, validity, valid);
  ASSERT_EQ(offsets, expected);
}

TEST(Nulls, NullStringsBecomeEmptyOnEverySimdTarget) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (const std::size_t rows : {1, 7, 8, 9, 2048, 2049, 5000}) {
      for (const unsigned percent_null : {0, 1, 50, 99, 100}) {
        check_spreading_ends(rows, percent_null);
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Nulls, ValuesOfEveryWidthDropTheirNullsAndSpreadBackOnEverySimdTarget) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (const std::size_t width : {1, 2, 4, 8, 16, 32}) {
      for (const std::size_t rows : {1, 31, 32, 33, 64, 1000}) {
        for (const unsigned percent_null : {0, 1, 50, 99, 100}) {
          check_spreading(width, rows, percent_null);
        }
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace colstash::detail
