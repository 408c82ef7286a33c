#include "serde/encodings/numbers/float_kernels.h"

#include <gtest/gtest.h>

#include <algorithm>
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

template <class Narrow>
void check_narrow_digits(Line line) {
  std::mt19937 random(1);
  std::vector<Narrow> narrow(1100);
  std::ranges::generate(narrow, [&] { return static_cast<Narrow>(random()); });
  const FloatKernels& kernels = float_kernels(sizeof(double));
  std::vector<std::uint64_t> bits(narrow.size());
  double power = 1;
  for (unsigned exponent = 0; exponent <= kernels.max_exponent; ++exponent, power *= 10) {
    kernels.from_narrow_digits(narrow.data(), sizeof(Narrow), narrow.size(), line, exponent,
                               bits.data());
    for (std::size_t i = 0; i < narrow.size(); ++i) {
      const auto digits = static_cast<std::int64_t>(line.base + (narrow[i] * line.factor));
      ASSERT_EQ(bits[i], std::bit_cast<std::uint64_t>(static_cast<double>(digits) / power))
          << digits << " / " << power;
    }
  }
}

TEST(FloatKernels, NarrowedDigitsBecomeTheSameBitsOnEverySimdTarget) {
  const auto negative = static_cast<std::uint64_t>(-100);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (const Line line : {Line{negative, 1}, Line{negative << 40, 25}}) {
      check_narrow_digits<std::uint8_t>(line);
      check_narrow_digits<std::uint16_t>(line);
      check_narrow_digits<std::uint32_t>(line);
    }
    check_narrow_digits<std::uint8_t>({negative, std::uint64_t{3} << 32});
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace colstash::detail::numbers
