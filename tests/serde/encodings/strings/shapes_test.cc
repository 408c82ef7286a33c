// Text with a shape comes out near its information, and exactly, whatever is mixed in.
#include "serde/encodings/strings/shapes.h"

#include <gtest/gtest.h>

#include "serde/encodings/simd_targets.h"
#include "serde/encodings/strings/pattern_inference.h"
#include "serde/encodings/strings/pattern_parser.h"
#include "serde/encodings/strings/sample.h"
#include "serde/encodings/strings/stream_checks.h"

#include <hwy/targets.h>

namespace colstash::detail::strings {
namespace {

constexpr std::size_t kValues = 4'000;

class StringShapes : public testing::Test {
 protected:
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  static double bytes_of(const Values& values) { return bytes_of(choose(values), values); }
  static double template_bytes_of(const Values& values) {
    return bytes_of(force(kTemplate, to_list(values).view()).value(), values);
  }
  static double bytes_of(const Encoded& encoded, const Values& values) {
    EXPECT_TRUE(read_values(*encoded.open({.untrusted = true}), 0, values.size()) == values);
    return static_cast<double>(encoded.bytes.size());
  }

  // Changes, adds or drops a byte of one value in twelve, or cuts it short.
  Values damaged(Values values) {
    constexpr std::string_view kBytes("0069/:.- +afgAFG@`\0\xB5\xE1", 21);
    for (std::string& value : values) {
      if (random_() % 12 == 0) {
        const std::size_t at = random_() % (value.size() + 1);
        const std::size_t dropped = random_() % 8 == 0 ? value.size() : random_() % 2;
        value.replace(at, dropped, random_text(random_, random_() % 2, kBytes));
      }
    }
    return values;
  }

  Random random_{test_seed()};
};

TEST_F(StringShapes, EachTakesLittleMoreThanItsInformation) {
  constexpr double kSpareBits = 2.5;
  for (const ShapedKind& kind : shaped_kinds(random_, kValues)) {
    EXPECT_LE(8 * bytes_of(kind.values) / kValues, kind.bits + kSpareBits)
        << kind.name << ": " << choose(kind.values).open()->describe();
  }
}

TEST_F(StringShapes, DamagedValuesAreReadGatheredAndMatchedAsTheyWere) {
  for (const std::size_t count : {5, 60, 700}) {
    for (const ShapedKind& kind : shaped_kinds(random_, count)) {
      SCOPED_TRACE(kind.name);
      const Values values = damaged(kind.values);
      const std::optional<Encoded> encoded = force(kTemplate, to_list(values).view());
      ASSERT_TRUE(encoded || count == 5);
      if (encoded) {
        const auto decoder = encoded->open({.untrusted = true});
        expect_gathers(*decoder, values, random_);
        expect_matches(*decoder, values, random_);
        expect_codes(*decoder, values);
        expect_reads(*decoder, values, random_);
      }
    }
  }
}

TEST_F(StringShapes, NeitherTheSimdTargetNorWhatFollowsTheTextChangesTheBytes) {
  for (const ShapedKind& kind : shaped_kinds(random_, 600)) {
    Values values = damaged(kind.values);
    values.back().resize(random_() % (values.back().size() + 1));
    const Encoded encoded = force(kTemplate, to_list(values).view()).value();
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      SCOPED_TRACE(message(kind.name, " on ", hwy::TargetName(target)));
      hwy::SetSupportedTargetsForTest(target);
      const char padding = std::string_view("a0.-")[random_() % 4];
      EXPECT_TRUE(force(kTemplate, to_list(values, padding).view()).value().view() ==
                  encoded.view());
      EXPECT_TRUE(read_values(*encoded.open(), 0, values.size()) == values);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST_F(StringShapes, ChangedPatternsAreRefusedOrReadWithinTheirLimit) {
  constexpr std::size_t kPatternBytes = 120;
  int refused = 0;
  for (const ShapedKind& kind : shaped_kinds(random_, 100)) {
    const StringList list = to_list(kind.values);
    const std::size_t most = 2 * text_size(list.view());
    Encoded encoded = force(kTemplate, list.view()).value();
    for (int attempt = 0; attempt < 200; ++attempt) {
      auto& byte =
          encoded.bytes
              .data<std::uint8_t>()[random_() % std::min(kPatternBytes, encoded.bytes.size())];
      const std::uint8_t original = byte;
      byte = static_cast<std::uint8_t>(attempt % 2 == 0 ? random_() : byte ^ 1U << random_() % 8);
      try {
        StringList read(nullptr);
        const auto decoder = encoded.open({.untrusted = true, .max_bytes = most});
        EXPECT_LE(text_size(read.read(*decoder, 0, encoded.count)), most);
        EXPECT_EQ(text_size(read.view()), read.bytes().size());
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::corrupt);
        ++refused;
      }
      byte = original;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST_F(StringShapes, TextWithATailIsRefusedOneByteOverItsLimit) {
  Values values = generate(300, [&](auto) { return random_uuid(random_) + sentence(random_, 3); });
  values[7] = "odd";
  const StringList list = to_list(values);
  const Encoded encoded = force(kTemplate, list.view()).value();
  EXPECT_NO_THROW(encoded.open({.untrusted = true, .max_bytes = text_size(list.view())}));
  EXPECT_THROW(encoded.open({.untrusted = true, .max_bytes = text_size(list.view()) - 1}), Error);
}

// Among the odd rows are the first, the last, and one or two of those that are sampled.
TEST_F(StringShapes, OddValuesCostOnlyThemselves) {
  constexpr std::size_t kRows = 10'000;
  constexpr double kPositionBytes = 4;
  constexpr double kHeaderBytes = 150;
  const std::vector<std::function<std::string(std::size_t)>> usual{
      [&](auto) { return message("id-", random_() % 524'288); },
      [&](auto) { return message("id-", random_() % 512); },
      [&](auto) { return message("id-", 90'000'000 + random_() % 65'536); },
      [&](auto i) { return message("id-", 5'000'000 + i); },
      [&](auto i) { return formatted_time("%F %T", 1'704'000'000 + 60 * i); },
      [&](auto) { return random_uuid(random_); },
  };
  const auto id = [&](std::size_t digits) {
    return "id-" + random_text(random_, digits, "123456789");
  };
  const std::vector<std::function<std::string()>> odd{
      [&] { return id(30); },
      [&] { return id(15); },
      [&] { return id(8); },
      [&] { return id(1); },
      [&] { return "id-" + padded(random_() % 100, 5); },
      [&] { return id(4) + ".25"; },
      [] { return ""; },
      [] { return "1970-01-01 00:00:00"; },
      [] { return "9999-99-99 99:99:99"; },
      [&] { return sentence(random_, 4); },
  };
  for (const auto& usual_value : usual) {
    const Values clean = generate(kRows, usual_value);
    const double clean_bytes = template_bytes_of(clean);
    for (const auto& odd_value : odd) {
      Values values = clean;
      double allowed = clean_bytes + kHeaderBytes;
      const auto spoil = [&](std::size_t row) {
        values[row] = odd_value();
        allowed += kPositionBytes + static_cast<double>(values[row].size());
      };
      for (std::size_t i = 0; i < kRows / 100; ++i) {
        spoil(random_() % kRows);
      }
      for (const std::size_t row : {std::size_t{0}, kRows - 1, 2 * spread(0, 24, kRows / 2)}) {
        spoil(row);
      }
      EXPECT_LE(template_bytes_of(values), allowed)
          << values[0] << " among the likes of " << clean[0];
    }
  }
}

TEST_F(StringShapes, LongRunsOfDigitsInOneIdOfAHundredAddTheirOwnBytes) {
  const Values values = generate(20'000, [&](auto i) {
    return i % 100 == 0 ? "id-" + random_text(random_, 30, "0123456789")
                        : message("id-", random_() % 524'288);
  });
  // 19 bits for most, and 100 bits and a position for the rest.
  EXPECT_LE(bytes_of(values) / 20'000, 2.52);
}

TEST_F(StringShapes, FractionsOfEveryLengthHaveNoExceptions) {
  for (std::size_t scale = 2; scale <= 15; ++scale) {
    for (const std::size_t least : {0, 1}) {
      const Values values = generate(600, [&](auto i) {
        std::string digits =
            random_text(random_, i % 2 == 0 ? scale : random_() % scale, "0123456789");
        digits.resize(std::max(least, digits.find_last_not_of('0') + 1), '0');
        return message(random_() % 100, digits.empty() ? "" : ".", digits, "s");
      });
      const StringList list = to_list(values);
      EXPECT_TRUE(infer_and_parse(list.view(), nullptr).value().exceptions().empty()) << values[0];
      EXPECT_TRUE(read_values(*force(kTemplate, list.view()).value().open(), 0, 600) == values);
    }
  }
}

TEST_F(StringShapes, APatternThatStopsFittingIsInferredAgain) {
  EncodingHistory history;
  for (const char* prefix : {"id-", "id-", "key-", "key-"}) {
    const Values values = generate(kValues, [&](auto i) { return message(prefix, i); });
    const auto encoded = choose(values, {.history = &history});
    EXPECT_EQ(encoded.open()->describe(), "template(sequence)");
    EXPECT_TRUE(read_values(*encoded.open(), 0, kValues) == values);
  }
}

TEST_F(StringShapes, ProseAndNamesHaveNone) {
  const Values names = generate(5, [&](auto) { return sentence(random_, 2); });
  for (const Values& values : {generate(kValues, [&](auto) { return sentence(random_, 6); }),
                               generate(kValues, [&](auto) { return names[random_() % 5]; })}) {
    EXPECT_FALSE(infer_shape(Examples::of(to_list(values).view())));
  }
}

}  // namespace
}  // namespace colstash::detail::strings
