// Predicates on values and on bounds.
#include <gtest/gtest.h>

#include <set>

#include <algorithm>
#include "serde/encodings/strings/like.h"

#include "serde/encodings/strings/stream_checks.h"

namespace colstash::detail::strings {
namespace {

using enum StringPredicate::Kind;

StringBounds bounds_for(const Values& values) {
  return choose(values).bounds.value();
}

TEST(StringPredicates, CompareByUnsignedBytes) {
  EXPECT_TRUE((StringPredicate{within, {"z"}}.matches("\x80")));
  EXPECT_TRUE((StringPredicate{within, {"", std::string("a\0", 2)}}.matches("a")));
  EXPECT_FALSE((StringPredicate{within, {"", "a"}}.matches("a")));
  EXPECT_TRUE((StringPredicate{within, {"a", "b"}}.matches("a")));
  EXPECT_FALSE((StringPredicate{within, {"ab"}}.matches("a")));
  EXPECT_TRUE((StringPredicate{not_equal, {"a"}}.matches("A")));
  EXPECT_TRUE((StringPredicate{one_of, {"a", "c"}}.matches("c")));
  EXPECT_FALSE((StringPredicate{one_of, {}}.matches("")));
}

// Over two letters, the strings of up to four include a witness for every answer of yes.
TEST(StringPredicates, BoundsTellWhetherSomeOrAllOfTheStringsWithinThemMatch) {
  Values all{""};
  for (std::size_t i = 0; all[i].size() < 4; ++i) {
    all.push_back(all[i] + '\0');
    all.push_back(all[i] + '\xFF');
  }
  const Values shorter(all.begin(), all.begin() + 7);
  std::vector<StringBounds> every_bounds;
  for (const std::string& low : shorter) {
    every_bounds.push_back({low, std::nullopt});
    for (const std::string& high : shorter) {
      if (low <= high) {
        every_bounds.push_back({low, high});
      }
    }
  }
  Random random(test_seed());
  for (const StringBounds& bounds : every_bounds) {
    for (int attempt = 0; attempt < 20; ++attempt) {
      for (const StringPredicate& predicate : predicates_near(shorter, random)) {
        Values witnesses = all;
        witnesses.insert(witnesses.end(), predicate.operands.begin(), predicate.operands.end());
        std::erase_if(witnesses, [&](const std::string& value) {
          return value < bounds.low || value > bounds.high.value_or(value);
        });
        const auto matches = [&](const std::string& value) { return predicate.matches(value); };
        SCOPED_TRACE(static_cast<int>(predicate.kind));
        ASSERT_EQ(predicate.may_match(bounds), std::ranges::any_of(witnesses, matches));
        ASSERT_TRUE(!predicate.must_match(bounds) || std::ranges::all_of(witnesses, matches));
      }
    }
  }
}

TEST(StringPredicates, MustMatchBoundsThatLieInside) {
  EXPECT_TRUE((StringPredicate{within, {"b", "d"}}.must_match({"b", "cz"})));
  EXPECT_TRUE((StringPredicate{within, {"b"}}.must_match({"b", std::nullopt})));
  EXPECT_TRUE((StringPredicate{not_equal, {"a"}}.must_match({"b", "c"})));
  EXPECT_TRUE((StringPredicate{one_of, {"a", "b"}}.must_match({"b", "b"})));
}

void expect_matched_as_one_by_one(const Encoded& encoded, const Values& values,
                                  const StringPredicate& predicate) {
  std::vector<std::uint8_t> expected;
  for (const std::string& value : values) {
    expected.push_back(predicate.matches(value) ? 1 : 0);
  }
  Buffer found;
  encoded.open()->match(predicate, found.extend<std::uint8_t>(values.size()));
  EXPECT_TRUE(std::ranges::equal(found.view<std::uint8_t>(), expected));
}

TEST(StringPredicates, TellApartValuesThatStartAlikeForLong) {
  Random random(test_seed());
  const std::string stem = random_text(random, 5'000, "ab");
  const auto value = [&](auto i) {
    return stem.substr(0, random() % (i % 50 == 0 ? stem.size() : 60)) +
           random_text(random, random() % 4, {"ab\0", 3});
  };
  const Values values = generate(1'500, value);
  for (const Encoding* encoding : {&kPlain, &kTokens}) {
    const Encoded encoded = force(*encoding, to_list(values).view()).value();
    for (std::size_t turn = 0; turn < 60; ++turn) {
      std::set<std::string> operands{value(turn), values[turn * 25]};
      for (std::size_t more = turn % 3 == 0 ? random() % 20 : 0; more > 0; --more) {
        operands.insert(value(more));
      }
      using enum StringPredicate::Kind;
      for (const auto kind : {one_of, not_equal, within}) {
        expect_matched_as_one_by_one(encoded, values, {kind, {operands.begin(), operands.end()}});
      }
    }
  }
}

TEST(StringPredicates, PatternsOfSeveralTextsAreFoundInValuesOfAnyLength) {
  Random random(test_seed());
  const Values values = generate(600, [&](auto i) {
    return random_text(random, random() % (i % 90 == 0 ? 9'000 : 40), "abc");
  });
  const Encoded encoded = force(kPlain, to_list(values).view()).value();
  for (int turn = 0; turn < 60; ++turn) {
    std::string pattern = "%";
    for (std::size_t left = 1 + random() % 4; left > 0; --left) {
      pattern += random_text(random, 1 + random() % 5, "aabbcc_") + "%";
    }
    if (turn % 10 == 0) {
      pattern = "%" + values[90].substr(values[90].size() / 2, 200) + "%";
    }
    SCOPED_TRACE(pattern);
    expect_matched_as_one_by_one(encoded, values,
                                 {.kind = StringPredicate::Kind::like,
                                  .pattern = std::make_shared<LikePattern>(pattern, true)});
  }
}

TEST(StringBounds, AreTheEndsThemselvesWhenThoseAreShort) {
  const StringBounds bounds = bounds_for({"pear", "apple", "quince", "fig"});
  EXPECT_EQ(bounds.low, "apple");
  EXPECT_EQ(bounds.high, "quince");
}

TEST(StringBounds, RoundOutwardsWhenTheEndsAreLong) {
  const std::string stem(30, 'm');
  const StringBounds bounds = bounds_for({stem + "abc", stem + "b\xFF", stem + "b\xFFz"});
  EXPECT_EQ(bounds.low, stem + "ab");
  EXPECT_EQ(bounds.high, stem + "c");
  EXPECT_EQ(bounds_for({std::string(33, '\xFF')}).high, std::nullopt);
}

TEST(StringBounds, OfIdsInOrderAreExact) {
  const StringBounds bounds =
      bounds_for(generate(1'000, [](auto i) { return message("id-", 5'000 + i); }));
  EXPECT_EQ(bounds.low, "id-5000");
  EXPECT_EQ(bounds.high, "id-5999");
}

TEST(StringBounds, OfIdsInTheOrderOfTheirTextAreExact) {
  Values ids = generate(10'000, [](auto i) { return message("id-", i); });
  std::ranges::sort(ids);
  const StringBounds bounds = bounds_for({ids.begin() + 2'300, ids.begin() + 3'300});
  EXPECT_EQ(bounds.low, ids[2'300]);
  EXPECT_EQ(bounds.high, ids[3'299]);
}

}  // namespace
}  // namespace colstash::detail::strings
