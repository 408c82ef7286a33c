// Streams put together by hand from docs/encodings.md.
#include <gtest/gtest.h>

#include <initializer_list>
#include <vector>

#include "memory/audited_memory.h"
#include "serde/encodings/numbers/answers.h"
#include "serde/encodings/numbers/encoding.h"

namespace colstash::detail::numbers {
namespace {

using Octets = std::vector<std::uint8_t>;

// Every part after the first starts at a multiple of 8, as a stream does.
Octets stream(Id id, std::initializer_list<Octets> parts) {
  Buffer bytes;
  write_stream(bytes, static_cast<EncodingId>(id), [&] {
    for (const Octets& part : parts) {
      pad(bytes);
      bytes.append(part.data(), part.size());
    }
  });
  const auto view = bytes.view<std::uint8_t>();
  return {view.begin(), view.end()};
}

Octets plain(const Octets& values) {
  return stream(Id::plain, {values});
}

template <class T>
std::vector<T> decode(const Octets& encoded, std::size_t count) {
  Buffer bytes;
  bytes.append(encoded.data(), encoded.size());
  Buffer values;
  T* out = values.renew<T>(count);
  open_untrusted(bytes, type_of<T>(), count)->read(0, count, out);
  return {out, out + count};
}

template <class T = std::uint8_t>
bool is_refused(const Octets& encoded, std::size_t count) {
  return testing::error_of([&] { decode<T>(encoded, count); }) == ErrorCode::corrupt;
}

// The start of a derived stream whose lanes are bytes, with a base of 0 and a factor of 1.
const Octets kBytes{1, 0, 1};

Octets after(Octets first, const Octets& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Octets runs(const Octets& lengths) {
  const auto count = static_cast<std::uint8_t>(lengths.size());
  return stream(Id::runs,
                {after({count}, kBytes), plain(lengths), {0}, stream(Id::sequence, {{14, 2}})});
}

Octets dictionary(const Octets& codes) {
  return stream(Id::dictionary, {{2, 0}, plain({50, 60}), plain(codes)});
}

Octets repeats(std::uint8_t literals, std::uint8_t length, std::uint8_t distance) {
  return stream(Id::repeats, {after({1, 3}, kBytes),
                              plain({literals}),
                              kBytes,
                              plain({length}),
                              kBytes,
                              plain({distance}),
                              {0},
                              plain({7, 8, 9})});
}

TEST(NumberLayout, TheDocumentedExampleDecodes) {
  const Octets bytes{3, 5, 0, 0, 0, 0, 0, 0, 0xC8, 0x01, 3, 0x5D, 0x08, 0, 0, 0};
  EXPECT_EQ(decode<std::int32_t>(bytes, 4), (std::vector{105, 103, 101, 104}));
}

TEST(NumberLayout, AFullFrameIsInterleaved) {
  // One bit for each 32-bit lane: 8 columns, so bit 2 of word 3 is value 2 * 8 + 3.
  Octets frame(32);
  frame[3 * 4] = 1 << 2;
  std::vector<std::uint32_t> expected(256);
  expected[19] = 1;
  EXPECT_EQ(decode<std::uint32_t>(stream(Id::bit_packed, {{0, 1}, frame}), 256), expected);
}

TEST(NumberLayout, EachEncodingDecodesAsDocumented) {
  EXPECT_EQ(decode<std::uint8_t>(stream(Id::constant, {{9}}), 2), (Octets{9, 9}));
  EXPECT_EQ(decode<std::uint8_t>(stream(Id::sequence, {{20, 3}}), 3), (Octets{10, 8, 6}));
  EXPECT_EQ(decode<std::uint8_t>(stream(Id::patched, {{20, 0, 4, 0, 2, 0}, {0x39, 1, 10, 0}}), 3),
            (Octets{11, 32, 13}));
  EXPECT_EQ(decode<std::uint8_t>(stream(Id::divisor, {{1, 2, 10}, plain({0, 3})}), 2),
            (Octets{1, 31}));
  EXPECT_EQ(decode<std::uint8_t>(stream(Id::delta, {{20, 0}, plain({1, 255})}), 2),
            (Octets{11, 10}));
  EXPECT_EQ(decode<std::uint8_t>(runs({1, 2}), 3), (Octets{7, 8, 8}));
  EXPECT_EQ(decode<std::uint8_t>(
                stream(Id::sparse, {after({8, 1}, kBytes), plain({2}), {0}, plain({9})}), 3),
            (Octets{4, 9, 4}));
  EXPECT_EQ(decode<std::uint8_t>(dictionary({1, 0, 1}), 3), (Octets{60, 50, 60}));
  EXPECT_EQ(decode<std::uint8_t>(repeats(2, 3, 2), 6), (Octets{7, 8, 7, 8, 7, 9}));
  EXPECT_EQ(decode<double>(stream(Id::alp, {after({2}, kBytes), plain({199, 5}), {0}}), 2),
            (std::vector{1.99, 0.05}));
  EXPECT_EQ(decode<double>(stream(Id::single_precision, {{0}, plain({0, 0, 0xC0, 0x3F}), {0}}), 1),
            std::vector{1.5});
  EXPECT_TRUE(decode<__int128_t>(stream(Id::words, {{1, 1, 9, 1}, plain({2})}), 1)[0] == -3);
}

// A filter is tested on the digits, and looks for them only within their limit.
TEST(NumberLayout, DigitsBeyondTheirLimitAreRefused) {
  const auto floats = [](const Octets& digits) {
    return stream(Id::alp, {{0, 0}, plain(digits), {0}});
  };
  EXPECT_EQ(decode<float>(floats({0, 0, 0x40, 0}), 1), std::vector{4'194'304.0F});
  EXPECT_EQ(decode<float>(floats({0, 0, 0xC0, 0xFF}), 1), std::vector{-4'194'304.0F});
  EXPECT_TRUE(is_refused<float>(floats({1, 0, 0x40, 0}), 1));
  EXPECT_TRUE(is_refused<float>(floats({0xFF, 0xFF, 0xBF, 0xFF}), 1));
}

TEST(NumberLayout, UnsoundStructureIsRefused) {
  EXPECT_TRUE(is_refused(stream(static_cast<Id>(63), {{0}}), 1));
  EXPECT_TRUE(is_refused(plain({1, 2, 3}), 2));
  EXPECT_TRUE(is_refused<double>(stream(Id::sequence, {{0, 2}}), 2));
  EXPECT_TRUE(is_refused(stream(Id::bit_packed, {{0, 9, 0, 0}}), 1));
  EXPECT_TRUE(is_refused(stream(Id::divisor, {{1, 0, 0}, plain({1})}), 1));
  EXPECT_TRUE(is_refused(runs({1, 1}), 3));
  EXPECT_TRUE(is_refused(runs({1, 3}), 3));
  EXPECT_TRUE(is_refused(runs({0, 3}), 3));
  EXPECT_TRUE(is_refused(dictionary({1, 2, 1}), 3));
  EXPECT_TRUE(is_refused(repeats(2, 3, 3), 6));
  EXPECT_TRUE(is_refused(repeats(2, 3, 0), 6));
  EXPECT_TRUE(is_refused(repeats(2, 5, 2), 6));
  EXPECT_TRUE(is_refused(repeats(2, 1, 2), 6));
}

// Five differences in stretches of 2^shift.
Octets restarts(std::uint8_t shift, const Octets& sums) {
  return stream(Id::restarts, {{0}, plain({1, 2, 3, 4, 5}), {shift, 0}, plain(sums)});
}

TEST(NumberLayout, RestartPointsAreTheSumsOfAllStretchesButTheLast) {
  const auto delta = [](const Octets& steps) { return stream(Id::delta, {{20, 0}, steps}); };
  EXPECT_EQ(decode<std::uint8_t>(delta(restarts(1, {3, 7})), 5), (Octets{11, 13, 16, 20, 25}));
  EXPECT_TRUE(is_refused(delta(restarts(1, {3, 8})), 5));
  EXPECT_TRUE(is_refused(delta(restarts(1, {3, 7, 5})), 5));
  EXPECT_TRUE(is_refused(delta(restarts(3, {})), 5));
  EXPECT_TRUE(is_refused(delta(restarts(64, {3})), 5));
  EXPECT_TRUE(is_refused(restarts(1, {3, 7}), 5));
  EXPECT_TRUE(is_refused(
      delta(stream(Id::restarts, {{0}, restarts(1, {3, 7}), {1, 0}, plain({3, 7})})), 5));
}

TEST(NumberLayout, ACascadeThatIsTooDeepIsRefused) {
  Octets bytes = plain({1});
  for (int level = 0; level < kMaxCascade; ++level) {
    bytes = stream(Id::delta, {{0, 0}, bytes});
  }
  EXPECT_EQ(decode<std::uint8_t>(bytes, 1), Octets{1});
  EXPECT_TRUE(is_refused(stream(Id::delta, {{0, 0}, bytes}), 1));
}

// A fork, a bin of two bits above 1, and a bin that holds only 50.
Octets bins(std::uint8_t ones, std::uint8_t bitmap, std::uint8_t width = 1) {
  return stream(Id::bins, {{20, width, ones, 0, 2, 1, 0, 0, 50, bitmap, 0b10'00'11}});
}

TEST(NumberLayout, BinsAreMergedByTheirForks) {
  EXPECT_EQ(decode<std::uint8_t>(bins(2, 0b10010), 5), (Octets{14, 60, 11, 13, 60}));
  EXPECT_TRUE(is_refused(bins(2, 0b10011), 5));
  EXPECT_TRUE(is_refused(bins(5, 0b11111), 5));
  EXPECT_TRUE(is_refused(bins(2, 0b10010, 0), 5));
  EXPECT_TRUE(is_refused(bins(2, 0b10010, 2), 5));
}

TEST(NumberLayout, AWrongRankIsRefused) {
  const auto with_rank = [](std::uint8_t rank) {
    Octets bitmap(1025);
    bitmap.front() = bitmap.back() = 1;
    return stream(Id::bins, {after(after({0, 1, 2, 0, 0, 7, 0, 0, 9}, bitmap), {rank, 0, 0, 0})});
  };
  const Octets values = decode<std::uint8_t>(with_rank(1), 8193);
  EXPECT_EQ((Octets{values[0], values[1], values[8191], values[8192]}), (Octets{9, 7, 7, 9}));
  EXPECT_TRUE(is_refused(with_rank(2), 8193));
}

TEST(NumberLayout, ChangesHaveABitAtTheEndOfEachRunButTheLast) {
  const auto changes = [](std::uint8_t last_bits, const Octets& values) {
    return stream(Id::changes, {{0b1000'1010, last_bits, 0}, plain(values)});
  };
  const Octets expected{7, 7, 3, 3, 9, 9, 9, 9, 4, 4};
  EXPECT_EQ(decode<std::uint8_t>(changes(0, {7, 3, 9, 4}), 10), expected);
  EXPECT_EQ(decode<std::uint8_t>(changes(0b1111'1110, {7, 3, 9, 4}), 10), expected);
  EXPECT_TRUE(is_refused(changes(1, {7, 3, 9, 4}), 10));
}

TEST(NumberLayout, TuplesAreListedAndThenInOrder) {
  const auto tuples = [](std::uint8_t radix) {
    return stream(Id::tuples, {{2, radix, 2, 42, 1}, plain({0, 1, 2, 3})});
  };
  EXPECT_EQ(decode<std::uint8_t>(tuples(10), 8), (Octets{5, 3, 1, 2, 1, 1, 1, 3}));
  EXPECT_TRUE(is_refused(tuples(1), 8));
  EXPECT_TRUE(is_refused(tuples(17), 8));
}

TEST(NumberLayout, ExponentsHaveTheirSignLast) {
  const Octets floats =
      stream(Id::exponents, {{0}, plain({0x00, 0x7F, 0x01, 0x80}), {0, 0x40, 0, 0}});
  EXPECT_EQ(decode<float>(floats, 2), (std::vector{1.001953125F, -2.0F}));
}

}  // namespace
}  // namespace colstash::detail::numbers
