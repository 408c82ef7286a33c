#include "serde/encodings/numbers/float_kernels.h"

#include <gtest/gtest.h>

#include <bit>
#include <cstdint>
#include <random>
#include <vector>

#include "serde/encodings/simd_targets.h"

// After simd_targets.h, which says which targets there are.
#include <hwy/targets.h>

namespace colstash::detail::numbers {
namespace {

// A block that one CPU wrote must read the same on another.
TEST(FloatKernels, DigitsBecomeTheBitsThatDivisionGivesOnEverySimdTarget) {
  std::mt19937_64 random(1);
  std::vector<std::int64_t> digits{0};
  while (digits.size() < 20'000) {
    digits.push_back(static_cast<std::int64_t>(random()) >> (12 + (digits.size() % 48)));
  }
  std::vector<std::uint64_t> bits(digits.size());
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const FloatKernels& kernels = float_kernels(sizeof(double));
    double power = 1;
    for (unsigned exponent = 0; exponent <= kernels.max_exponent; ++exponent, power *= 10) {
      kernels.from_digits(digits.data(), digits.size(), exponent, bits.data());
      for (std::size_t i = 0; i < digits.size(); ++i) {
        ASSERT_EQ(bits[i], std::bit_cast<std::uint64_t>(static_cast<double>(digits[i]) / power))
            << digits[i] << " / " << power << " on " << hwy::TargetName(target);
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace colstash::detail::numbers
