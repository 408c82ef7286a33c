// Which strings a given pattern takes, on every SIMD target.
#include <gtest/gtest.h>

#include "serde/encodings/simd_targets.h"
#include "serde/encodings/strings/pattern_parser.h"
#include "serde/encodings/strings/stream_checks.h"

#include <hwy/targets.h>

namespace colstash::detail::strings {
namespace {

class StringPattern : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  static std::vector<std::uint32_t> exceptions(const Pattern& pattern, const Values& values) {
    const Parsed parsed = parse(pattern, to_list(values).view(), nullptr);
    return {parsed.exceptions().begin(), parsed.exceptions().end()};
  }
};

TEST_P(StringPattern, TakesOnlyWhatItWouldPrint) {
  const Pattern pattern{{{.before = "n", .width = 3}}, "x"};
  const Values values{"n007x", "n07x",  "n0007x", "n1000x", "n99999999x", "n100000000x",
                      "nx",    "n-12x", "m123x",  "n123",   "n123xx",     ""};
  EXPECT_EQ(exceptions(pattern, values), (std::vector<std::uint32_t>{1, 2, 5, 6, 7, 8, 9, 10, 11}));
  const Parsed parsed = parse(pattern, to_list(values).view(), nullptr);
  EXPECT_EQ(parsed.number(0, 0), 7);
  EXPECT_EQ(parsed.number(0, 1), 1'000);
  EXPECT_EQ(parsed.number(0, 2), 99'999'999);
}

// Strings of one length have a parser of their own, which must notice any one that is different.
TEST_P(StringPattern, NoticesOneChangedByteAmongStringsOfOneLength) {
  constexpr std::uint32_t kValues = 19;
  for (std::size_t digits = 2; digits <= 16; ++digits) {
    const Pattern pattern{{{.before = "a", .wide = digits > 8}, {.before = "-", .wide = true}},
                          "z"};
    const std::string number(digits, '5');
    const Values even(kValues, message("a", number, "-", number, "z"));
    EXPECT_TRUE(exceptions(pattern, even).empty());
    for (std::uint32_t at = 0; at < even.front().size(); ++at) {
      const bool first_digit = at == 1 || at == digits + 2;
      for (const char byte : {first_digit ? '0' : '/', ':', '\xB5'}) {
        Values values = even;
        values[at % kValues][at] = byte;
        ASSERT_EQ(exceptions(pattern, values), std::vector{at % kValues}) << values[at % kValues];
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, StringPattern,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace colstash::detail::strings
