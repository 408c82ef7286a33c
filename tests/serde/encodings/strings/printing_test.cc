// The kernels that print templates and translate bytes, at every size that they treat differently.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "serde/encodings/simd_targets.h"
#include "serde/encodings/strings/pattern_printer.h"
#include "serde/encodings/strings/stream_checks.h"
#include "serde/encodings/strings/translate_kernels.h"

#include <hwy/targets.h>

namespace colstash::detail::strings {
namespace {

class StringPrinting : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  Random random_{test_seed()};
};

// The pattern has one decimal field, and there is at most a batch of numbers.
void expect_printed(const Pattern& pattern, const std::vector<std::uint64_t>& numbers) {
  const PatternField& field = pattern.fields.front();
  Buffer typed;
  std::string expected = "start";
  std::vector<std::uint32_t> expected_ends;
  for (const std::uint64_t number : numbers) {
    typed.append(&number, field.type().width);
    const std::string digits = std::to_string(number);
    const std::size_t zeros = field.width - std::min<std::size_t>(field.width, digits.size());
    expected += field.before + std::string(zeros, '0') + digits + pattern.suffix;
    expected_ends.push_back(static_cast<std::uint32_t>(expected.size()));
  }
  PatternPrinter printer(pattern, numbers.size(), nullptr);
  Buffer bytes;
  bytes.append("start", 5);
  Buffer ends;
  printer.append(numbers.size(), printer.convert(0, typed.data(), numbers.size()),
                 ends.extend<std::uint32_t>(numbers.size()), bytes);
  ASSERT_EQ(std::string_view(bytes.data<char>(), bytes.size()), expected);
  ASSERT_TRUE(std::ranges::equal(ends.view<std::uint32_t>(), expected_ends));
}

TEST_P(StringPrinting, NumbersOfEveryWidthArePaddedBetweenTextsOfEveryLength) {
  for (std::uint32_t width = 1; width <= 2 * kGroupDigits; ++width) {
    for (std::size_t before = 0; before <= 40; ++before) {
      const bool wide = width > kGroupDigits || random_() % 4 == 0;
      const Pattern pattern{
          .fields = {{.before = random_bytes(random_, before), .width = width, .wide = wide}},
          .suffix = random_bytes(random_, random_() % 2 * (random_() % 20))};
      const std::size_t most = random_() % 4 == 0 ? pattern.fields[0].most_digits() : width;
      const std::uint64_t limit = power(10, most - random_() % 2 * (random_() % most));
      std::vector<std::uint64_t> numbers(kDigitBatch - random_() % 400);
      std::ranges::generate(numbers, [&] {
        return std::uniform_int_distribution<std::uint64_t>(0, limit - 1)(random_);
      });
      ASSERT_NO_FATAL_FAILURE(expect_printed(pattern, numbers)) << width << " " << before;
    }
  }
}

TEST_P(StringPrinting, EveryHalfOfAGroupHasItsDigits) {
  const Pattern pattern{.fields = {{.before = "", .width = kGroupDigits}}, .suffix = ""};
  std::vector<std::uint64_t> numbers(500);
  for (std::uint64_t half = 0; half < 10'000;) {
    std::ranges::generate(numbers, [&] { return 9'999 * ++half; });
    ASSERT_NO_FATAL_FAILURE(expect_printed(pattern, numbers));
  }
}

Values counted(const std::string& before, std::uint64_t first, std::size_t width,
               const std::string& after) {
  Values values;
  for (std::uint64_t number = first; number < first + 4000; ++number) {
    const std::string digits = std::to_string(number);
    values.push_back(before + std::string(width - std::min(width, digits.size()), '0') + digits +
                     after);
  }
  return values;
}

void expect_round_trip(const Values& values, Random& random) {
  const std::optional<Encoded> encoded = force(kTemplate, to_list(values).view());
  ASSERT_TRUE(encoded);
  ASSERT_EQ(read_values(*encoded->open(), 0, values.size()), values);
  expect_reads(*encoded->open(), values, random);
  expect_gathers(*encoded->open(), values, random);
}

TEST_P(StringPrinting, NumbersThatCountUpCarryIntoEveryDigit) {
  for (std::size_t digits = 3; digits <= 2 * kGroupDigits; ++digits) {
    for (const std::size_t width : {std::size_t{1}, std::min<std::size_t>(digits + 2, 16)}) {
      const std::uint64_t carry = power(10, digits) * (digits % 3 == 0 ? 2 : 1);
      const std::uint64_t first = carry - std::min<std::uint64_t>(carry, 2000 + random_() % 999);
      const Values values = counted(std::string(random_() % 40, 'x'), first, width,
                                    std::string(random_() % 2 * (random_() % 20), '!'));
      ASSERT_NO_FATAL_FAILURE(expect_round_trip(values, random_)) << values.front();
    }
  }
}

TEST_P(StringPrinting, AnyStringThatBreaksACountIsKept) {
  const Values all = counted("id-", 123'456, 1, "/");
  for (std::size_t round = 0; round < 60; ++round) {
    Values values = all;
    const std::size_t row = round < 4 ? 3999 : 600 + random_() % 3399;
    if (round % 4 == 2 && row != 3999) {
      std::swap(values[row], values[row + 1]);
    } else if (round % 4 == 3) {  // the same bytes, cut elsewhere
      values[row - 1] += 'i';
      values[row].erase(0, 1);
    } else {
      values[row][round == 0 ? 9 : random_() % 10] ^= 1;
    }
    ASSERT_NO_FATAL_FAILURE(expect_round_trip(values, random_)) << row;
  }
}

TEST_P(StringPrinting, BytesPastTheirTableBecomeZero) {
  for (const std::size_t size : {0, 1, 64, 65, 128, 129, 256}) {
    ByteTable table{.size = size};
    std::generate_n(table.to.begin(), size, [&] { return static_cast<std::uint8_t>(random_()); });
    Buffer bytes;
    const std::span all(bytes.extend<std::uint8_t>(table.to.size()), table.to.size());
    std::iota(all.begin(), all.end(), std::uint8_t{0});
    translate_bytes(table, bytes.data<char>(), bytes.size(), bytes.data<char>());
    EXPECT_TRUE(std::ranges::equal(bytes.view<std::uint8_t>(), table.to)) << size;
  }
}

INSTANTIATE_TEST_SUITE_P(EverySimdTarget, StringPrinting,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

}  // namespace
}  // namespace colstash::detail::strings
