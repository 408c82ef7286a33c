// Text that is long enough to be stored in several pieces, or that leaves no usual separator.
#include <gtest/gtest.h>

#include "serde/encodings/strings/lz_frames.h"
#include "serde/encodings/strings/stream_checks.h"
#include "serde/encodings/strings/token_codes.h"

namespace colstash::detail::strings {
namespace {

void expect_held(const Encoding& encoding, const Values& values, Random& random) {
  SCOPED_TRACE(encoding.name);
  const Encoded encoded = force(encoding, to_list(values).view()).value();
  const auto decoder = encoded.open({.untrusted = true});
  for (int turn = 0; turn < 30; ++turn) {
    const std::size_t row = random() % values.size();
    ASSERT_EQ(read_values(*decoder, row, 1), Values{values[row]}) << row;
  }
  EXPECT_TRUE(read_values(*decoder, 0, values.size()) == values);
  expect_gathers(*decoder, values, random);
}

TEST(StringPieces, ValuesMaySpanPiecesAndPiecesMayHoldOnlyEnds) {
  Random random(test_seed());
  Values values = generate(2'000, [&](auto) { return sentence(random, random() % 30); });
  values[700] = sentence(random, 200'000);
  values.insert(values.begin() + 900, 1'000, "");
  for (const Encoding* encoding : {&kTokens, &kLz, &kLzLines}) {
    expect_held(*encoding, values, random);
  }
}

TEST(StringPieces, AValueMayEndAtEitherSideOfTheEdgeOfAPiece) {
  Random random(test_seed());
  for (const std::size_t size : {kLzPiece - 2, kLzPiece - 1, kLzPiece}) {
    expect_held(kLzLines, {std::string(size, 'a')}, random);
    expect_held(kLzLines, {std::string(size, 'a'), "", "b"}, random);
    expect_held(kLz, {std::string(size, 'a'), "", "b"}, random);
  }
}

TEST(StringPieces, LinesOfEveryUsualLengthAreSplit) {
  Random random(test_seed());
  for (const std::size_t longest : {1, 5, 20, 30, 70, 300}) {
    const auto line = [&](auto) { return random_text(random, random() % (longest + 1), "ab"); };
    expect_held(kLzLines, generate(500, line), random);
  }
}

TEST(StringPieces, LongValuesShareWhatLiesFarApart) {
  Random random(test_seed());
  const Values texts = generate(10, [&](auto) { return random_bytes(random, 20'000); });
  const Values values = generate(60, [&](auto i) { return message(i, texts[i % 10]); });
  EXPECT_LT(force(kLz, to_list(values).view()).value().bytes.size(), 600'000);
  expect_held(kLz, values, random);
}

TEST(StringPieces, AnyByteThatTheTextLacksSeparatesItsValues) {
  Random random(test_seed());
  for (const std::size_t lacking : {0, 1, 200, 255}) {
    Values values = generate(256, [&](auto byte) {
      return std::string(byte == lacking ? 0 : 1 + byte % 40, static_cast<char>(byte));
    });
    expect_held(kTokens, values, random);
    expect_held(kLzLines, values, random);
    values.emplace_back(1, static_cast<char>(lacking));
    EXPECT_FALSE(force(kTokens, to_list(values).view()));
    EXPECT_FALSE(force(kLzLines, to_list(values).view()));
  }
}

TEST(StringPieces, ATableOfTokensIsBuiltAgainOnlyIfItDiffers) {
  Random random(test_seed());
  const Values first = generate(2'000, [&](auto) { return sentence(random, 10); });
  const Values second = generate(2'000, [&](auto) { return "other " + sentence(random, 10); });
  std::shared_ptr<const TokenExpander> last;
  const auto table_after = [&](const Values& values) {
    const Encoded encoded = force(kTokens, to_list(values).view()).value();
    EXPECT_TRUE(read_values(*encoded.open({.last_tokens = &last}), 0, values.size()) == values);
    return last;
  };
  const auto built = table_after(first);
  EXPECT_EQ(table_after(first), built);
  EXPECT_NE(table_after(second), built);
}

TEST(StringPieces, ATableOfImpossibleTokensIsCorrupt) {
  const auto read_table = [](const std::vector<TokenPair>& pairs) {
    const StringList list = to_list({""});
    const Strings strings = list.view();
    Buffer padded;
    padded.append(pairs.data(), pairs.size() * sizeof(TokenPair));
    Buffer out;
    write_token_table(padded.view<TokenPair>(), '\n',
                      {.strings = strings, .scratch = nullptr, .inner_depth = 1}, out);
    ByteReader reader(out.view());
    return TokenExpander(reader, {.untrusted = true});
  };
  std::vector<TokenPair> doubling{{'a', 'a'}, {256, 256}, {257, 257}, {258, 258}};
  EXPECT_NO_THROW(read_table(doubling));
  doubling.push_back({259, '\n'});
  EXPECT_THROW(read_table(doubling), Error);
  EXPECT_THROW(read_table({{'a', 256}}), Error);
  EXPECT_THROW(read_table({{'\n', 'a'}}), Error);
  EXPECT_NO_THROW(read_table({{'a', 'b'}, {'a', '\n'}}));
  EXPECT_THROW(read_table({{'a', '\n'}, {'a', 'b'}}), Error);
}

}  // namespace
}  // namespace colstash::detail::strings
