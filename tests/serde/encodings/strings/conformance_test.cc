// Every row of the table of encodings gets every test here.
#include <gtest/gtest.h>

#include "serde/encodings/simd_targets.h"
#include "serde/encodings/strings/stream_checks.h"

#include <hwy/targets.h>

namespace colstash::detail::strings {
namespace {

// More than a tile, and not a multiple of any vector or batch.
constexpr std::size_t kValues = 1'100;

class StringConformance : public testing::TestWithParam<const Encoding*> {
 protected:
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  // Calls `check(values, strings, encoded)` for each kind that the encoding can hold.
  template <class Check>
  void for_each_held(const std::vector<Kind>& kinds, Check check) {
    std::size_t held = 0;
    for (const Kind& kind : kinds) {
      SCOPED_TRACE(kind.name);
      const StringList list = to_list(kind.values);
      if (const std::optional<Encoded> encoded = force(*GetParam(), list.view())) {
        ++held;
        check(kind.values, list.view(), *encoded);
      }
    }
    EXPECT_GT(held, 0);
  }

  static const std::vector<Kind>& all_kinds() {
    static const std::vector<Kind> kinds = [] {
      Random random(test_seed());
      std::vector<Kind> all = extreme_kinds(random);
      for (const std::size_t count : {std::size_t{3}, kValues}) {
        std::ranges::move(ordinary_kinds(random, count), std::back_inserter(all));
      }
      return all;
    }();
    return kinds;
  }

  Random random_{test_seed()};
};

TEST_P(StringConformance, ReadsGathersAndMatchesAsPlainValuesDo) {
  for_each_held(all_kinds(), [&](const Values& values, const Strings&, const Encoded& encoded) {
    const auto decoder = encoded.open();
    EXPECT_TRUE(decoder->describe().starts_with(GetParam()->name));
    expect_gathers(*decoder, values, random_);
    expect_matches(*decoder, values, random_);
    expect_gathers(*decoder, values, random_);  // From what matching kept.
    expect_codes(*decoder, values);
    expect_reads(*decoder, values, random_);
    if (encoded.bounds) {
      expect_encloses(*encoded.bounds, values);
    }
  });
}

TEST_P(StringConformance, EverySimdTargetWritesTheSameBytesAndReadsThem) {
  const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for_each_held(all_kinds(), [&](const Values&, const Strings& strings, const Encoded& encoded) {
    for (const std::int64_t target : targets) {
      SCOPED_TRACE(hwy::TargetName(target));
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_TRUE(force(*GetParam(), strings).value().view() == encoded.view());
      StringList list(nullptr);
      const Strings read = list.read(*encoded.open({.untrusted = true}), 0, strings.count);
      EXPECT_TRUE(text_of(read) == text_of(strings));
      EXPECT_TRUE(std::equal(read.offsets, read.offsets + read.count + 1, strings.offsets));
    }
  });
}

TEST_P(StringConformance, WhatFollowsTheTextDoesNotChangeTheBytes) {
  for_each_held(
      extreme_kinds(random_), [&](const Values& values, const Strings&, const Encoded& encoded) {
        for (const char padding : {'a', 'l', '\0'}) {
          EXPECT_TRUE(force(*GetParam(), to_list(values, padding).view()).value().view() ==
                      encoded.view());
        }
      });
}

TEST_P(StringConformance, StaysWithinTheDepthThatItIsGiven) {
  for_each_held(ordinary_kinds(random_, 200),
                [&](const Values& values, const Strings& strings, const Encoded&) {
                  for (const int depth : {1, 2}) {
                    const Encoded encoded = force(*GetParam(), strings, depth).value();
                    const auto decoder = encoded.open({.untrusted = true, .depth = depth});
                    EXPECT_TRUE(read_values(*decoder, 0, values.size()) == values);
                    if (GetParam() != &kPlain) {
                      EXPECT_THROW(encoded.open({.untrusted = true, .depth = 0}), Error);
                    }
                  }
                });
}

TEST_P(StringConformance, RefusesToDecodeOneByteMoreThanAllowed) {
  for_each_held(ordinary_kinds(random_, 200),
                [&](const Values&, const Strings& strings, const Encoded& encoded) {
                  const std::size_t size = text_size(strings);
                  EXPECT_NO_THROW(encoded.open({.untrusted = true, .max_bytes = size}));
                  if (size > 0) {
                    EXPECT_THROW(encoded.open({.untrusted = true, .max_bytes = size - 1}), Error);
                  }
                });
}

// Half of the changes go to the first bytes, where the structure is.
Encoded mutated(const Encoded& original, Random& random) {
  Encoded copy{.bytes = Buffer(), .count = original.count};
  copy.bytes.append(original.bytes.data(), original.bytes.size());
  for (auto changes = 1 + random() % 2; changes > 0; --changes) {
    const std::size_t span = std::min<std::size_t>(copy.bytes.size(), random() % 2 == 0 ? 64 : ~0U);
    auto& byte = copy.bytes.data<std::uint8_t>()[random() % span];
    byte = static_cast<std::uint8_t>(random() % 2 == 0 ? random() : byte ^ 1U << random() % 8);
  }
  return copy;
}

TEST_P(StringConformance, ChangedBytesAreRefusedOrReadConsistently) {
  constexpr int kMutations = 40;
  int refused = 0;
  for_each_held(ordinary_kinds(random_, 150),
                [&](const Values&, const Strings& strings, const Encoded& original) {
                  for (int attempt = 0; attempt < kMutations; ++attempt) {
                    const Encoded encoded = mutated(original, random_);
                    const std::size_t most = 2 * text_size(strings);
                    std::unique_ptr<StringDecoder> decoder;
                    try {
                      decoder = encoded.open({.untrusted = true, .max_bytes = most});
                    } catch (const Error& error) {
                      EXPECT_EQ(error.code(), ErrorCode::corrupt);
                      ++refused;
                      continue;
                    }
                    StringList list(nullptr);
                    EXPECT_LE(text_size(list.read(*decoder, 0, encoded.count)), most);
                    if (attempt % 8 == 0) {
                      const Values values = read_values(*decoder, 0, encoded.count);
                      expect_gathers(*decoder, values, random_);
                      expect_matches(*decoder, values, random_);
                    }
                  }
                });
  EXPECT_GT(refused, 0);
}

TEST_P(StringConformance, FramesThatAreCheckedLateAreRefusedAllTheSame) {
  const auto read = [](const Encoded& encoded, std::size_t most, bool check_frames) {
    try {
      const auto decoder =
          encoded.open({.untrusted = true, .max_bytes = most, .check_frames = check_frames});
      return std::optional(read_values(*decoder, 0, encoded.count));
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::corrupt);
      return std::optional<Values>();
    }
  };
  for_each_held(ordinary_kinds(random_, 150),
                [&](const Values&, const Strings& strings, const Encoded& original) {
                  for (int attempt = 0; attempt < 6; ++attempt) {
                    const Encoded encoded = mutated(original, random_);
                    const std::size_t most = 2 * text_size(strings);
                    EXPECT_EQ(read(encoded, most, false), read(encoded, most, true));
                  }
                });
}

INSTANTIATE_TEST_SUITE_P(Table, StringConformance,
                         testing::ValuesIn(encodings().begin(), encodings().end()),
                         [](const auto& row) { return std::string(row.param->name); });

}  // namespace
}  // namespace colstash::detail::strings
