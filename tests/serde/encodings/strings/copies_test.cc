// Text as copies of what came before it.
#include <gtest/gtest.h>

#include <array>
#include <utility>

#include "serde/encodings/strings/copy_kernels.h"
#include "serde/encodings/strings/lz_frames.h"
#include "serde/encodings/strings/stream_checks.h"

namespace colstash::detail::strings {
namespace {

// Returns the size of the stream.
std::size_t expect_round_trip(const std::string& text) {
  const Encoded encoded = force(kLz, to_list({text}).view()).value();
  EXPECT_TRUE(read_values(*encoded.open({.untrusted = true}), 0, 1) == Values{text});
  return encoded.bytes.size();
}

TEST(Copies, MayOverlapWhatTheyMakeAtAnyPeriod) {
  Random random(test_seed());
  for (std::size_t period = 1; period < 140; ++period) {
    SCOPED_TRACE(period);
    const std::string unit = random_bytes(random, period);
    std::string text;
    for (const std::size_t size = 2'000 + random() % 300; text.size() < size;) {
      text += unit;
    }
    EXPECT_LT(expect_round_trip(text), 600);
  }
}

TEST(Copies, ReachBackAnyDistanceWithinAPiece) {
  Random random(test_seed());
  const std::string noise = random_bytes(random, 3'000);
  for (std::size_t gap = 1; gap < kLongestLzPiece - 3 * noise.size(); gap += 1 + gap / 2) {
    SCOPED_TRACE(gap);
    EXPECT_LT(expect_round_trip(noise + std::string(gap, ' ') + noise), 4'500 + gap / 100);
  }
}

TEST(Copies, MayEndAtAnyPlaceNearTheEndOfTheText) {
  Random random(test_seed());
  const std::string twice = random_bytes(random, 300);
  for (std::size_t size = 1; size <= 2 * twice.size(); ++size) {
    expect_round_trip((twice + twice).substr(0, size));
  }
}

// One copy after the literals "abcdefgh", which is to make `size` bytes.
std::optional<std::string> apply_one(std::uint8_t length, std::uint8_t code, std::size_t low_bytes,
                                     std::size_t size) {
  const std::array<std::uint8_t, 2 * Buffer::kPadding> parts{8, length, code};
  const std::array<std::byte, 2 * Buffer::kPadding> zeros{};
  const std::array<char, 2 * Buffer::kPadding> literals{"abcdefgh"};
  Buffer out;
  const bool applied = apply_copies({.count = 1,
                                     .literal_counts = &parts[0],
                                     .lengths = &parts[1],
                                     .distance_codes = &parts[2],
                                     .low_bits = Bytes(zeros).first(low_bytes),
                                     .literals = std::as_bytes(std::span(literals)).first(8)},
                                    out.extend<char>(size), size);
  return applied ? std::optional(std::string(out.data<char>(), size)) : std::nullopt;
}

TEST(Copies, ThatReachOutsideTheirDataAreRefused) {
  const auto code_of = [](std::uint32_t distance) {
    return static_cast<std::uint8_t>(CodedDistance(distance).code);
  };
  EXPECT_EQ(apply_one(3, code_of(8), 1, 11), "abcdefghabc");
  EXPECT_EQ(apply_one(3, code_of(0), 0, 11), "abcdefghhhh");
  EXPECT_EQ(apply_one(3, code_of(10), 1, 11), std::nullopt);
  EXPECT_EQ(apply_one(3, code_of(8), 0, 11), std::nullopt);
  EXPECT_EQ(apply_one(3, code_of(8), 1, 10), std::nullopt);
  EXPECT_EQ(apply_one(3, code_of(8), 1, 12), std::nullopt);
  EXPECT_EQ(apply_one(3, 255, 16, 11), std::nullopt);
}

// A stream whose frames were left to be checked later may next be opened as trusted.
TEST(Copies, AFrameIsCheckedEvenIfItsStreamIsTrusted) {
  Random random(test_seed());
  const Values values{sentence(random, 3'000)};
  Encoded encoded = force(kLz, to_list(values).view()).value();
  const auto read = [&](bool untrusted) -> std::optional<Values> {
    try {
      return read_values(*encoded.open({.untrusted = untrusted, .check_frames = false}), 0, 1);
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::corrupt);
      return std::nullopt;
    }
  };
  constexpr std::size_t kBeforeTheFrame = 64;
  int refused = 0;
  for (int attempt = 0; attempt < 300; ++attempt) {
    auto& byte =
        encoded.bytes.data()[kBeforeTheFrame + random() % (encoded.bytes.size() - kBeforeTheFrame)];
    const std::byte old = std::exchange(byte, static_cast<std::byte>(random()));
    const std::optional<Values> checked = read(true);
    refused += checked ? 0 : 1;
    EXPECT_TRUE(read(false) == checked);
    byte = old;
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace colstash::detail::strings
