#include "serde/encodings/numbers/columns.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <limits>

#include "serde/encodings/numbers/lanes.h"

namespace colstash::detail::numbers {
namespace {

using Kind = NumberType::Kind;
constexpr std::array<NumberType, 13> kTypes{{
    {Kind::unsigned_integer, 1},
    {Kind::unsigned_integer, 2},
    {Kind::unsigned_integer, 4},
    {Kind::unsigned_integer, 8},
    {Kind::signed_integer, 1},
    {Kind::signed_integer, 2},
    {Kind::signed_integer, 4},
    {Kind::signed_integer, 8},
    {Kind::signed_integer, 16},
    {Kind::signed_integer, 32},
    {Kind::floating, 2},
    {Kind::floating, 4},
    {Kind::floating, 8},
}};

// Gives the bits of each value in turn. Those beyond the type's width are dropped.
using Source = std::function<Int256(std::size_t)>;

Int256 random_bits(Random& random) {
  Int256 bits;
  for (std::uint64_t& word : bits.words) {
    word = random();
  }
  return bits;
}

std::vector<Int256> extremes_of(NumberType type) {
  const Int256 lowest = Int256::lowest(type.width, true);
  const Int256 highest = Int256::highest(type.width, true);
  std::vector<Int256> extremes{0, 1, -1, lowest, lowest + 1, highest, highest - 1};
  if (is_floating(type)) {
    // With those above: both zeros, subnormals, infinities, and quiet and signalling NaNs.
    const std::uint64_t infinity = infinity_bits(type.width);
    for (const std::uint64_t bits : {infinity, infinity - 1, infinity + 1, infinity + 77}) {
      extremes.insert(extremes.end(), {bits, bits | sign_bit(type.width)});
    }
  } else if (!fits_lane(type)) {
    extremes.insert(extremes.end(), {Int256::lowest(8, true), Int256::highest(8, false)});
  }
  return extremes;
}

Int256 float_bits(double value, NumberType type) {
  return type.width == 4 ? Int256(std::bit_cast<std::uint32_t>(static_cast<float>(value)))
                         : Int256(std::bit_cast<std::uint64_t>(value));
}

std::vector<std::pair<std::string, Source>> patterns(NumberType type, Random& random) {
  const auto extreme = [&random, extremes = extremes_of(type)](std::size_t) {
    return extremes[random() % extremes.size()];
  };
  const auto with_outliers = [&random, extreme](const Source& usual) -> Source {
    return [=, &random](std::size_t i) { return random() % 24 == 0 ? extreme(i) : usual(i); };
  };
  const Int256 base = random() % 2 == 0 ? extreme(0) : Int256(random() >> (random() % 64));
  const std::uint64_t step = random() >> (random() % 64);
  const std::uint64_t mask = low_bits(1 + random() % std::min(64, 8 * type.width));
  std::vector<Int256> pool(1 + random() % 400);
  for (Int256& entry : pool) {
    entry = random_bits(random);
  }
  const Source small = [&random](std::size_t) { return static_cast<int>(random() % 20) - 5; };

  std::vector<std::pair<std::string, Source>> all{
      {"random", [&random](std::size_t) { return random_bits(random); }},
      {"extremes", extreme},
      {"constant", [=](std::size_t) { return base; }},
      {"sequence", [=](std::size_t i) { return base + Int256(i * step); }},
      {"narrow", [=, &random](std::size_t) { return base + Int256(random() & mask); }},
      {"few",
       [=, &random, radix = 2 + step % 15](std::size_t) {
         return base + Int256(std::min(random() % radix, random() % radix));
       }},
      {"skewed",
       [=, &random](std::size_t) {
         const std::uint64_t bits = random() & mask;
         return base + Int256(bits >> (random() % bits_for(mask)));
       }},
      {"outliers", with_outliers(small)},
      {"sparse", with_outliers([=](std::size_t) { return base; })},
      {"multiples", [=, factor = 2 + static_cast<int>(step % 11)](
                        std::size_t i) { return small(i) * factor + 3; }},
      {"walk", [=, at = base](std::size_t i) mutable { return at = at + small(i); }},
      {"runs",
       [=, &random, at = base](std::size_t i) mutable {
         return at = random() % 30 == 0 ? extreme(i) + small(i) : at;
       }},
      {"categories", [=, &random](std::size_t) { return pool[random() % pool.size()]; }},
      {"cycles", with_outliers([=](std::size_t i) { return pool[i % pool.size()]; })},
  };
  if (is_floating(type) && type.width >= 4) {
    const double scale = std::pow(10, random() % 5);
    all.emplace_back("decimals", with_outliers([=, &random](std::size_t) {
                       return float_bits((static_cast<double>(random() % 20'000) - 5'000) / scale,
                                         type);
                     }));
    all.emplace_back("measurements", [=, &random](std::size_t) {
      return float_bits(std::normal_distribution(scale - 2)(random), type);
    });
    all.emplace_back("singles", with_outliers([=, &random](std::size_t) {
                       // The scales reach the subnormals.
                       const auto single = std::ldexp(std::normal_distribution<float>()(random),
                                                      -static_cast<int>(random() % 140));
                       return float_bits(single, type);
                     }));
    all.emplace_back("large whole numbers", [=, &random](std::size_t) {
      const int digits = (type.width == 4 ? 23 : 52) - static_cast<int>(random() % 8);
      return float_bits(
          std::ldexp(random() % 2 == 0 ? 1 : -1, digits) + static_cast<double>(random() % 3) - 1,
          type);
    });
  }
  return all;
}

}  // namespace

Random seeded_random() {
  const int seed = GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed() : 1;
  std::printf("seed %d\n", seed);
  return Random(static_cast<std::uint64_t>(seed));
}

double TestColumn::value(std::size_t position) const {
  if (type.width != 2) {
    return type.width == 8 ? load<double>(at(position)) : load<float>(at(position));
  }
  const int bits = load<std::uint16_t>(at(position));
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double magnitude =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
  }
  return bits >= 0x8000 ? -magnitude : magnitude;
}

Int256 TestColumn::key(std::size_t position) const {
  const Int256 bits = Int256::load(at(position), type.width, type.kind == Kind::signed_integer);
  if (!is_floating(type)) {
    return bits;
  }
  if (std::isnan(value(position))) {
    return infinity_bits(type.width) + 1;
  }
  const Int256 magnitude = bits.words[0] & ~sign_bit(type.width);
  return value(position) < 0 ? -magnitude : magnitude;
}

void for_each_column(Random& random, const std::function<std::size_t()>& count,
                     const std::function<void(const TestColumn&)>& visit) {
  for (const NumberType type : kTypes) {
    for (const auto& [pattern, source] : patterns(type, random)) {
      const std::size_t length = count();
      const std::array kinds{"int", "uint", "float"};
      TestColumn column{message(length, " ", kinds.at(static_cast<std::size_t>(type.kind)),
                                8 * type.width, ", ", pattern),
                        type};
      for (std::size_t i = 0; i < length; ++i) {
        column.bytes.append(source(i).words.data(), type.width);
      }
      SCOPED_TRACE(column.name);
      visit(column);
      if (::testing::Test::HasFailure()) {
        return;
      }
    }
  }
}

}  // namespace colstash::detail::numbers
