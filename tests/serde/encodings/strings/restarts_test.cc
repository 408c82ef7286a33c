// Streams that are long enough for their lengths to have restart points.
#include <gtest/gtest.h>

#include "serde/encodings/numbers/encoding.h"
#include "serde/encodings/strings/stream_checks.h"

namespace colstash::detail::strings {
namespace {

constexpr auto kRestarts = static_cast<EncodingId>(numbers::Id::restarts);

Values tokens(std::size_t count, Random& random) {
  Values values(count);
  for (std::string& value : values) {
    for (std::size_t size = random() % 20; size != 0; --size) {
      value += "0123456789abcdef"[random() % 16];
    }
  }
  return values;
}

TEST(StringRestarts, ValuesAreFoundFromAnyPlace) {
  Random random(1);
  const Values values = tokens(9000, random);
  for (const Encoding* encoding : {&kVariableLength, &kAlphabet, &kLz4, &kLz}) {
    SCOPED_TRACE(encoding->name);
    const auto encoded = force(*encoding, to_list(values).view());
    ASSERT_TRUE(encoded);
    for (const DecodeOptions& options :
         {DecodeOptions{}, DecodeOptions{.untrusted = true},
          DecodeOptions{.untrusted = true, .check_restarts = false}}) {
      const auto decoder = encoded->open(options);
      EXPECT_NE(decoder->describe().find("(restarts("), std::string::npos);
      for (int turn = 0; turn < 200; ++turn) {
        const std::size_t row = random() % values.size();
        ASSERT_EQ(read_values(*decoder, row, 1), Values{values[row]}) << row;
      }
      expect_reads(*decoder, values, random);
      expect_gathers(*decoder, values, random);
    }
  }
}

TEST(StringRestarts, AreReportedAsUsedOnlyIfTheyAreInTheOutput) {
  Random random(1);
  EncodingHistory history;
  UsedEncodings used;
  const Encoded varied = choose(tokens(9000, random), {.history = &history, .used = &used});
  EXPECT_TRUE(used.test(kRestarts));
  EXPECT_TRUE(used.test(static_cast<std::uint8_t>(varied.view()[0])));

  // The last winner is tried first, writes its lengths, and then does too badly.
  Values noise(9000, std::string(12, ' '));
  for (std::string& value : noise) {
    for (char& byte : value) {
      byte = static_cast<char>(random());
    }
  }
  used.reset();
  choose(noise, {.history = &history, .used = &used});
  EXPECT_EQ(used, UsedEncodings().set(static_cast<EncodingId>(Id::fixed_length)));
}

}  // namespace
}  // namespace colstash::detail::strings
