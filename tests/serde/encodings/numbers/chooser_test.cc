#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "colstash/detail/reservation.h"
#include "memory/audited_memory.h"
#include "serde/encodings/features.h"
#include "serde/encodings/numbers/answers.h"
#include "serde/encodings/numbers/distinct.h"
#include "serde/encodings/numbers/encoding.h"

namespace colstash::detail::numbers {
namespace {

constexpr std::size_t kChunk = 32768;

struct Outcome {
  std::string cascade;
  double bits;  // for each value
};

Outcome encode(const TestColumn& column, const EncodeOptions& options = {}) {
  Buffer bytes;
  encode_numbers(column.numbers(), options, bytes);
  ByteReader reader(bytes.view());
  const auto decoder = open_numbers(reader, column.type, column.count(),
                                    {.untrusted = true, .depth = options.depth});
  EXPECT_TRUE(reader.rest().empty());
  Buffer values;
  decoder->read(0, column.count(), values.renew(column.bytes.size()));
  EXPECT_EQ(std::memcmp(values.data(), column.at(0), values.size()), 0);
  return {decoder->describe(),
          8.0 * static_cast<double>(bytes.size()) / static_cast<double>(column.count())};
}

class NumberChooser : public ::testing::Test {
 protected:
  template <class T, class Make>
  void expect(const std::string& cascade, double most_bits, Make make) {
    const Outcome outcome = encode(column_of<T>(kChunk, make));
    EXPECT_TRUE(outcome.cascade.starts_with(cascade)) << outcome.cascade;
    EXPECT_LE(outcome.bits, most_bits) << outcome.cascade;
  }

  double uniform() { return std::uniform_real_distribution()(random); }

  Random random = seeded_random();
};

TEST_F(NumberChooser, RandomIntegersCostTheirBits) {
  expect<std::int32_t>("bit_packed", 31.01, [&](auto) { return random() >> 33; });
  expect<std::int64_t>("plain", 64.01, [&](auto) { return random(); });
}

TEST_F(NumberChooser, RandomFloatsLoseTheirExponents) {
  expect<double>("", 55, [&](auto) { return uniform(); });
  expect<double>("exponents", 56, [&](auto) { return std::normal_distribution()(random); });
  expect<float>("exponents", 28.1, [&](auto) { return std::normal_distribution()(random); });
}

TEST_F(NumberChooser, RandomFloatsThatAreBetterLentStayPlain) {
  const auto normal = [&](auto) { return std::normal_distribution()(random); };
  EXPECT_EQ(encode(column_of<double>(kChunk, normal), {.prefer_lending = true}).cascade, "plain");
  EXPECT_EQ(encode(column_of<float>(kChunk, normal), {.prefer_lending = true}).cascade, "plain");
}

// The entropies are 4.44, 4.05, 10.7 and 19.6 bits. Wider lanes are slower to merge, so they must
// be more skewed to be worth it, and get fewer bins.
TEST_F(NumberChooser, SkewedIntegersCostAboutTheirEntropy) {
  expect<std::uint16_t>("bins", 4.7,
                        [&](auto) { return std::exponential_distribution(1.0 / 8)(random); });
  expect<std::int32_t>(
      "bins", 4.35, [&](auto) { return std::lround(std::normal_distribution(0.0, 4.0)(random)); });
  const auto of_any_length = [&](unsigned bits) {
    const std::uint64_t full = random() >> (64 - bits);
    return full >> (random() % bits);
  };
  expect<std::int64_t>("bins", 11.3, [&](auto) { return of_any_length(16); });
  expect<std::int64_t>("bins", 21.1, [&](auto) { return of_any_length(32); });
}

// Bins would save about half a bit a value.
TEST_F(NumberChooser, ASlightSkewIsNotWorthMergingWideLanes) {
  expect<std::int64_t>("patched", 12.3,
                       [&](auto) { return std::exponential_distribution(1.0 / 1000)(random); });
}

// The entropies are 0.54 and 0.81 bits.
TEST_F(NumberChooser, FlagsCostLessThanABit) {
  expect<std::uint8_t>("tuples", 0.62, [&](auto) { return random() % 8 == 0; });
  std::uint64_t state = 0;
  expect<std::uint8_t>("tuples", 1.1,
                       [&](auto) { return state = (state + (random() % 4 == 0 ? 2 : 1)) % 3; });
}

TEST_F(NumberChooser, SmoothSeriesCostTheirChangesOfSlope) {
  std::uint64_t slope = 0;
  std::uint64_t at = 0;
  expect<std::int64_t>("delta(restarts(delta", 3.4,
                       [&](auto) { return at += slope += random() % 8 - 3; });
}

TEST_F(NumberChooser, AFewLongDecimalsDoNotWidenTheRest) {
  expect<double>("alp", 21, [&](auto) {
    return random() % 10 == 0 ? static_cast<double>(random() % 1'000'000'000) / 1e6
                              : static_cast<double>(random() % 100'000) / 100;
  });
}

TEST_F(NumberChooser, RegularIntegersCostNothing) {
  expect<double>("constant", 0.01, [](auto) { return std::nan("7"); });
  expect<std::int64_t>("sequence", 0.01, [](std::size_t i) { return 1000 - 7 * i; });
}

TEST_F(NumberChooser, OutliersDoNotWidenTheRest) {
  expect<std::int64_t>("patched", 5, [&](auto) {
    return random() % 100 == 0 ? (random() >> 24) - (1ULL << 39) : random() % 16;
  });
}

TEST_F(NumberChooser, SortedKeysAndTimesCostTheirGaps) {
  std::uint64_t key = 5'000'000'000;
  expect<std::int64_t>("delta", 2.1, [&](auto) { return key += random() % 4; });
  expect<std::int64_t>("delta(restarts(divisor", 5.1,
                       [&](auto) { return key += random() % 32 * 1'000'000; });
}

TEST_F(NumberChooser, MultiplesCostTheirQuotients) {
  expect<std::int64_t>("divisor", 10.1, [&](auto) { return random() % 1024 * 86'400'000 + 17; });
}

TEST_F(NumberChooser, RunsAndRareValuesCostTheirNumber) {
  std::uint64_t value = 0;
  expect<std::int32_t>("runs", 0.9,
                       [&](auto) { return value = random() % 50 == 0 ? random() : value; });
  expect<std::uint8_t>("sparse", 0.12, [&](auto) { return random() % 100 != 0; });
}

TEST_F(NumberChooser, ShortRunsCostTheirValuesAndABitEach) {
  std::uint64_t value = 0;
  expect<std::int64_t>("changes", 1 + 32.5,
                       [&](auto) { return value = random() % 2 == 0 ? random() : value; });
}

TEST_F(NumberChooser, FewDistinctValuesCostTheirCodes) {
  expect<double>("dictionary", 6.2, [&](auto) { return std::sqrt(random() % 64); });
}

TEST_F(NumberChooser, RepeatedStretchesAreStoredOnce) {
  expect<std::int64_t>("repeats", 3.5, [&](std::size_t i) {
    if (i % 1500 == 0) {
      random.seed(1);
    }
    return random();
  });
}

TEST_F(NumberChooser, DecimalsCostTheirDigits) {
  const auto cents = [&](auto) { return random() % (1 << 20); };
  expect<__int128_t>("words", 20.1, cents);
  expect<double>("alp", 20.1, [&](std::size_t i) { return static_cast<double>(cents(i)) / 100; });
  expect<double>("alp", 21, [&](std::size_t i) {
    return random() % 10 == 0 ? std::nan("") : static_cast<double>(cents(i));
  });
  expect<double>("single_precision", 32.1,
                 [&](auto) { return std::normal_distribution<float>()(random); });
}

TEST_F(NumberChooser, AValueThatTheSampleMissesIsKept) {
  for (const std::size_t odd : {std::size_t{0}, kChunk / 3, kChunk - 1}) {
    expect<std::int64_t>("", 1, [&](std::size_t i) { return i == odd ? ~0ULL << 60 : i * 1000; });
    expect<double>("", 11, [&](std::size_t i) {
      return i == odd ? -0.0 : static_cast<double>(random() % 1000) / 10;
    });
  }
}

TEST_F(NumberChooser, ShortStreamsStayShort) {
  EXPECT_LE(encode(column_of<std::int64_t>(10, [&](auto) { return random() % 100; })).bits * 10 / 8,
            24);
}

TEST_F(NumberChooser, CascadesKeepToTheDepthAllowed) {
  for_each_column(
      random, [] { return 700; },
      [](const TestColumn& column) {
        EXPECT_EQ(encode(column, {.depth = 0}).cascade, "plain");
        for (const int depth : {1, 2, 3}) {
          encode(column, {.depth = depth});
        }
      });
}

TEST_F(NumberChooser, HistoryGivesWayWhenTheDataChanges) {
  EncodingHistory history;
  for_each_column(
      random, [] { return 700; },
      [&](const TestColumn& column) { encode(column, {.history = &history}); });

  history = {};
  const TestColumn sparse =
      column_of<std::int64_t>(kChunk, [&](auto) { return random() % 99 == 0; });
  const TestColumn noise = column_of<std::int64_t>(kChunk, [&](auto) { return random() % 4096; });
  for (const TestColumn* column : {&sparse, &sparse, &noise, &noise, &sparse}) {
    EXPECT_EQ(encode(*column, {.history = &history}).cascade, encode(*column).cascade);
  }
}

TEST_F(NumberChooser, OnlyEncodingsInTheOutputAreReportedAsUsed) {
  EncodingHistory history;  // makes it try, and discard, what suited the column before
  for_each_column(
      random, [&] { return random() % 3 == 0 ? 5000 : 700; },
      [&](const TestColumn& column) {
        UsedEncodings used;
        const std::string cascade = encode(column, {.history = &history, .used = &used}).cascade;
        const auto named = [&](std::string_view name) {
          return cascade.find(name) != std::string::npos;
        };
        const auto is_used = [&](Id id) { return used.test(static_cast<EncodingId>(id)); };
        // A description leaves out the exceptions of floats, the fields of copies and restart
        // points.
        const bool names_all = !named("alp") && !named("single") && !named("repeats");
        EXPECT_TRUE(names_all ? is_used(Id::restarts) == named("restarts")
                              : is_used(Id::restarts) >= named("restarts"))
            << cascade;
        for (const Encoding* encoding : all_encodings()) {
          if (encoding == &kDivisor) {
            continue;  // derived streams are described by this name too
          }
          if (named(encoding->name) || (names_all && !named("restarts"))) {
            EXPECT_EQ(is_used(encoding->id), named(encoding->name))
                << encoding->name << " in " << cascade;
          }
        }
      });
}

TEST(EncodingFeatures, OnlyEncodingsAfterVersion1HaveNames) {
  for (EncodingId id = 0; id <= 13; ++id) {
    EXPECT_EQ(feature_name(id), "");
  }
  for (EncodingId id = 64; id <= 73; ++id) {
    EXPECT_EQ(feature_name(id), "");
  }
  EXPECT_EQ(feature_name(14), "numbers.restarts");
  EXPECT_EQ(feature_name(15), "numbers.bins");
  EXPECT_EQ(feature_name(16), "numbers.tuples");
  EXPECT_EQ(feature_name(17), "numbers.exponents");
  EXPECT_EQ(feature_name(18), "numbers.changes");
  EXPECT_EQ(feature_name(63), "");
}

TEST_F(NumberChooser, LanesThatAllHashAlikeGetCodesInTheirOrder) {
  constexpr std::uint64_t kInverse = 0xF1DE'83E1'9937'733D;
  static_assert(kInverse * 0x9E37'79B9'7F4A'7C15 == 1);
  const TestColumn column = column_of<std::uint64_t>(2 * kChunk, [](std::size_t i) {
    const std::uint64_t mixed = i % kChunk * kInverse;
    return mixed ^ (mixed >> 29) ^ (mixed >> 58);
  });
  const Distinct distinct = find_distinct({column.numbers()}, kChunk, nullptr).value();
  EXPECT_EQ(distinct.entries.count(), kChunk);
  for (std::size_t i = 0; i < column.count(); ++i) {
    ASSERT_EQ(distinct.codes.buffer.data<Code>()[i], i % kChunk);
  }
}

TEST_F(NumberChooser, ScratchIsAboutTwiceTheInput) {
  for_each_column(
      random, [&] { return random() % 4 == 0 ? 16384 : 100; },
      [](const TestColumn& column) {
        const testing::AuditedMemory audited(5 * column.bytes.size() / 2 + 48 * 1024);
        Reservation scratch(audited.memory());
        EXPECT_NO_THROW(encode(column, {.scratch = &scratch}));
        EXPECT_EQ(scratch.in_use(), 0U);
      });
}

TEST_F(NumberChooser, RefusedScratchLeavesTheOutputAsItWas) {
  const TestColumn column = column_of<double>(kChunk, [&](auto) { return random() % 100'000; });
  const testing::AuditedMemory audited(column.bytes.size() / 2);
  Reservation scratch(audited.memory());
  Buffer out;
  out.push(std::uint64_t{7});
  EXPECT_EQ(
      testing::error_of([&] { encode_numbers(column.numbers(), {.scratch = &scratch}, out); }),
      ErrorCode::over_budget);
  EXPECT_EQ(out.size(), 8U);
  EXPECT_EQ(scratch.in_use(), 0U);
  EXPECT_EQ(encode(column, {.scratch = &scratch, .depth = 0}).cascade, "plain");
}

}  // namespace
}  // namespace colstash::detail::numbers
