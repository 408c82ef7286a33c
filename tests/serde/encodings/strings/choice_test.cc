// Which encoding each kind of data gets, and what it costs.
#include <gtest/gtest.h>

#include <algorithm>

#include "colstash/detail/reservation.h"
#include "serde/encodings/strings/choose.h"
#include "serde/encodings/strings/stream_checks.h"

namespace colstash::detail::strings {
namespace {

constexpr std::size_t kValues = 4'000;

class StringChoice : public testing::Test {
 protected:
  static void expect_stored(const Values& values, std::string_view cascade, double most_bytes_each,
                            const EncodeOptions& options = {}) {
    const Encoded encoded = choose(values, options);
    const auto decoder = encoded.open({.untrusted = true});
    EXPECT_EQ(decoder->describe().substr(0, cascade.size()), cascade) << decoder->describe();
    EXPECT_LE(static_cast<double>(encoded.bytes.size()) / static_cast<double>(values.size()),
              most_bytes_each)
        << decoder->describe();
    EXPECT_TRUE(read_values(*decoder, 0, values.size()) == values);
    expect_encloses(encoded.bounds.value(), values);
  }

  Values sentences() {
    return generate(kValues, [&](auto) { return sentence(random_, 6); });
  }

  Random random_{test_seed()};
};

TEST_F(StringChoice, EveryKindReadsBackAndIsNoLargerThanPlain) {
  std::vector<Kind> kinds = extreme_kinds(random_);
  for (const std::size_t count : {1, 10, 17, 700}) {
    std::ranges::move(ordinary_kinds(random_, count), std::back_inserter(kinds));
  }
  // One history for all: each kind meets a winner that was chosen for another.
  EncodingHistory history;
  for (const Kind& kind : kinds) {
    SCOPED_TRACE(kind.name);
    const auto plain = static_cast<double>(choose(kind.values, {.depth = 0}).bytes.size() + 8);
    expect_stored(kind.values, "", plain / static_cast<double>(kind.values.size()),
                  {.history = &history});
  }
}

TEST_F(StringChoice, SingleLettersAreADictionary) {
  expect_stored(generate(kValues, [&](auto) { return random_() % 2 == 0 ? "F" : "O"; }),
                "dictionary", 0.14);
}

TEST_F(StringChoice, IdsInOrderTakeAlmostNothing) {
  expect_stored(generate(kValues, [](auto i) { return message("id-", i); }), "template(sequence)",
                0.02);
  expect_stored(generate(kValues, [](auto i) { return "img2_" + padded(i, 6) + ".mp4"; }),
                "template(sequence)", 0.02);
}

TEST_F(StringChoice, ShuffledIdsTakeTheBitsOfTheirNumbers) {
  expect_stored(generate(kValues, [&](auto) { return "No. " + padded(random_() % 65'536, 9); }),
                "template", 2.1);
}

TEST_F(StringChoice, AFewExceptionsDoNotSpoilATemplate) {
  const auto value = [&](auto i) {
    return i % 97 == 0 ? "unknown" : message("user", random_() % 65'536, "@example.org");
  };
  expect_stored(generate(kValues, value), "template", 2.2);
}

TEST_F(StringChoice, PaddingThatASampleMissesIsFound) {
  const auto value = [&](auto i) { return padded(i % 60 == 7 ? i : 100'000 + i * 7 % 9'999, 6); };
  const Encoded encoded = force(kTemplate, to_list(generate(kValues, value)).view()).value();
  ByteReader reader(encoded.bytes.view());
  EXPECT_EQ(ByteReader(read_stream(reader).payload).varint(), 0) << "exceptions";
}

TEST_F(StringChoice, NumbersBeyondSixtyFourBitsAndSeveralNumbersFitATemplate) {
  expect_stored(generate(kValues, [&](auto) { return random_text(random_, 24, "0123456789"); }),
                "template", 10.5);
  const auto phone = [&](auto) {
    return message("+1 (", 200 + random_() % 512, ") ", padded(random_() % 8'192, 4));
  };
  expect_stored(generate(kValues, phone), "template", 2.9);
}

TEST_F(StringChoice, CategoriesGetADictionary) {
  const Values names = generate(16, [&](auto) { return sentence(random_, 4); });
  expect_stored(generate(kValues, [&](auto) { return names[random_() % 16]; }), "dictionary", 0.7);
  expect_stored(generate(kValues, [&](auto i) { return names[i * 16 / kValues]; }), "dictionary",
                0.2);
}

TEST_F(StringChoice, AShapeWithFewValuesIsADictionaryAndStaysAsSmall) {
  const auto month = [](std::size_t i) {
    return message(2000 + i / 12 % 10, "-", padded(1 + i % 12, 2));
  };
  expect_stored(generate(4 * kValues, month), "dictionary", 0.1);
  const auto clerk = [&](auto) { return "Clerk#" + padded(random_() % 128, 9); };
  expect_stored(generate(4 * kValues, clerk), "dictionary", 0.9);
}

TEST_F(StringChoice, AShapeWhoseCodesWouldLoseItsOrderStaysATemplate) {
  std::size_t minute = 0;
  const auto time_of_day = [&](auto) {
    minute = (minute + 1 + random_() % 4) % 1440;
    return message(padded(minute / 60, 2), ":", padded(minute % 60, 2));
  };
  expect_stored(generate(65'536, time_of_day), "template", 0.35);
}

TEST_F(StringChoice, ATemplateOfSeveralNumbersFindsItsRepeatsFromThem) {
  const Values ids = generate(kValues / 3, [&](auto) {
    return message(random_() % 90, ":", random_() % 500, "/", random_() % 99'999);
  });
  const Values values = generate(kValues, [&](auto) { return ids[random_() % ids.size()]; });
  const Encoded encoded = force(kTemplate, to_list(values).view()).value();
  EXPECT_TRUE(expect_codes(*encoded.open(), values));
}

TEST_F(StringChoice, MoreEntriesThanCodesFallToAnotherEncoding) {
  Values values = generate(65'535, [](auto i) { return message(i); });
  const Encoded full = force(kDictionary, to_list(values).view()).value();
  EXPECT_TRUE(read_values(*full.open(), 0, values.size()) == values);
  values.emplace_back("one more");
  EXPECT_FALSE(force(kDictionary, to_list(values).view()));
}

TEST_F(StringChoice, ProseGetsTokens) {
  expect_stored(sentences(), "tokens", 12);
}

// Each value is an earlier one, not long before, with a few words changed.
Values drifting(Random& random, std::size_t count, std::size_t words) {
  Values recent = generate(8, [&](auto) { return sentence(random, words); });
  return generate(count, [&](auto) {
    std::string& value = recent[random() % recent.size()];
    const std::string word = random_text(random, 3, "abcdefghijklmnopqrstuvwxyz");
    value.replace(random() % (value.size() - 4), 2 + random() % 3, word);
    return word + value;
  });
}

TEST_F(StringChoice, LongRepeatsAreMatchedRatherThanTokenized) {
  const Encoded encoded = choose(drifting(random_, kValues, 20));
  EXPECT_LT(encoded.bytes.size(), 20 * kValues) << encoded.open()->describe();
}

TEST_F(StringChoice, ValuesThatRarelyRecurGetNoDictionary) {
  Values values = sentences();
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = i % 3 == 0 ? values[i] : std::string(1, static_cast<char>('a' + random_() % 20));
  }
  expect_stored(values, "tokens", 6);
}

TEST_F(StringChoice, SortedKeysShareTheirPrefixes) {
  Values keys = generate(kValues, [&](auto) { return random_bytes(random_, 1); });
  const Values stems = generate(kValues / 20, [&](auto) { return random_bytes(random_, 14); });
  for (std::size_t i = 0; i < kValues; ++i) {
    keys[i].insert(0, stems[i / 20]);
  }
  expect_stored(keys, "shared_prefix", 3);
}

TEST_F(StringChoice, RandomTokensTakeTheBitsOfTheirLetters) {
  constexpr std::string_view kBase64 =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  expect_stored(generate(kValues, [&](auto) { return random_text(random_, 20, kBase64); }),
                "alphabet", 15.3);
}

TEST_F(StringChoice, NoiseIsLeftAsItIs) {
  expect_stored(generate(kValues, [&](auto) { return random_bytes(random_, 16); }), "fixed_length",
                16.01);
  expect_stored(generate(kValues, [&](auto i) { return random_bytes(random_, 8 + i % 16); }),
                "variable_length", 16.1);
}

TEST_F(StringChoice, AHugeValueIsCompressedWithLittleScratch) {
  Reservation scratch({});
  const Values values{std::string(kMostTextToCopy + 1, 'z')};
  expect_stored(values, "", kMostTextToCopy / 200.0, {.scratch = &scratch});
}

TEST_F(StringChoice, TokensAreKeptUntilTheTextChanges) {
  EncodingHistory history;
  const auto tokens_after = [&](const Values& values) {
    expect_stored(values, "tokens", 20, {.history = &history});
    return std::static_pointer_cast<History>(history.state)->tokens;
  };
  const auto first = tokens_after(sentences());
  EXPECT_EQ(tokens_after(sentences()), first);
  Values shouted = sentences();
  for (std::string& value : shouted) {
    std::ranges::transform(value, value.begin(), [](char byte) { return byte ^ 0x20; });
  }
  EXPECT_NE(tokens_after(shouted), first);
}

TEST_F(StringChoice, AWinnerThatStopsPayingIsReplacedAtOnce) {
  EncodingHistory history;
  expect_stored(generate(kValues, [&](auto) { return random_() % 2 == 0 ? "yes" : "no"; }),
                "dictionary", 0.2, {.history = &history});
  expect_stored(generate(kValues, [](auto i) { return message("row ", i); }), "template", 0.02,
                {.history = &history});
}

class Meter final : public MemoryManager {
 public:
  explicit Meter(std::uint64_t limit) : limit_(limit) {}

  bool reserve(std::uint64_t bytes) override {
    const bool granted = used_ + bytes <= limit_;
    used_ += granted ? bytes : 0;
    return granted;
  }
  void release(std::uint64_t bytes) noexcept override { used_ -= bytes; }
  std::uint64_t limit() const noexcept override { return limit_; }
  std::uint64_t used() const { return used_; }

 private:
  std::uint64_t limit_;
  std::uint64_t used_ = 0;
};

TEST_F(StringChoice, ScratchStaysNearTwiceTheInput) {
  constexpr std::size_t kConstantScratch = 48 << 10;
  for (const std::size_t count : {10, 300, 6'000}) {
    for (const Kind& kind : ordinary_kinds(random_, count)) {
      const std::size_t input = choose(kind.values, {.depth = 0}).bytes.size();
      Reservation scratch({std::make_shared<Meter>(2 * input + kConstantScratch)});
      EXPECT_NO_THROW(choose(kind.values, {.scratch = &scratch})) << count << " " << kind.name;
    }
  }
}

TEST_F(StringChoice, RefusedScratchLeavesNothingChargedAndTheHistoryUsable) {
  for (const Kind& kind : ordinary_kinds(random_, 500)) {
    SCOPED_TRACE(kind.name);
    EncodingHistory history;
    for (std::uint64_t limit = 0;; limit = 2 * limit + 512) {
      Reservation scratch({std::make_shared<Meter>(limit)});
      EXPECT_NO_THROW(choose(kind.values, {.scratch = &scratch, .depth = 0}));
      try {
        expect_stored(kind.values, "", 1'000, {.scratch = &scratch, .history = &history});
        break;
      } catch (const Error& error) {
        ASSERT_EQ(error.code(), ErrorCode::over_budget);
        ASSERT_EQ(scratch.in_use(), 0);
      }
    }
  }
}

}  // namespace
}  // namespace colstash::detail::strings
