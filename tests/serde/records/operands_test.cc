// C++ values as the operands of filters.
#include <chrono>
#include <limits>
#include <type_traits>

#include "serde/records/round_trip.h"

namespace colstash {
namespace {

enum class Renumbered { first };

}  // namespace

template <>
struct StoredAs<Renumbered> {
  static int save(Renumbered /*value*/) { return 1; }
  static Renumbered load(int /*number*/) { return Renumbered::first; }
};

namespace {

namespace chrono = std::chrono;
using namespace std::chrono_literals;

static_assert(!std::is_convertible_v<long double, Scalar>);
static_assert(!std::is_convertible_v<std::nullptr_t, Scalar>);
static_assert(!std::is_convertible_v<Renumbered, Scalar>);
static_assert(!std::is_convertible_v<chrono::duration<double>, Scalar>);
static_assert(!std::is_convertible_v<chrono::duration<std::int64_t, std::pico>, Scalar>);

template <class T>
void expect_each_finds_itself(const std::vector<T>& values) {
  const Block block = block_of(values);
  for (const T& value : values) {
    EXPECT_EQ(collect(block.records<T>({{"value", Op::equal, value}})), std::vector<T>{value})
        << Scalar(value).to_string();
  }
}

TEST(Operands, CharactersAndEnumsFindWhatTheyAreStoredAs) {
  // NOLINTNEXTLINE(performance-enum-size): a double cannot tell these two apart
  enum Wide : std::uint64_t { even = std::uint64_t{1} << 63, odd };
  enum class Switch : bool { off, on };
  enum class Grade : char { good = 'a', accented = '\xE9' };
  expect_each_finds_itself<char>({'a', '\xE9'});
  expect_each_finds_itself<wchar_t>({L'a', static_cast<wchar_t>(-1)});
  expect_each_finds_itself<Wide>({even, odd});
  expect_each_finds_itself<Switch>({Switch::off, Switch::on});
  expect_each_finds_itself<Grade>({Grade::good, Grade::accented});
}

TEST(Operands, TimesFindWhatTheyAreStoredAs) {
  expect_each_finds_itself<chrono::hours>({-1h, 1h});
  expect_each_finds_itself<chrono::local_seconds>({{}, chrono::local_seconds(1s)});
  expect_each_finds_itself<chrono::year_month_day>({1969y / 12 / 31, 2024y / 2 / 29});
}

TEST(Operands, IntegersOf128BitsAreExact) {
  const __int128_t beyond = (__int128_t{1} << 64) + 1;
  const Block block = block_of(std::vector<std::int64_t>{-1, 1});
  EXPECT_EQ(block.count({{"value", Op::equal, beyond}}), 0);
  EXPECT_EQ(block.count({{"value", Op::greater, -beyond}}), 2);
  EXPECT_EQ(Scalar(__int128_t{-5}), Scalar(-5));
  EXPECT_EQ(Scalar(-beyond).to_string(), "-18446744073709551617");
  EXPECT_EQ(Scalar(~__uint128_t{0}).to_string(), "340282366920938463463374607431768211455");
}

TEST(Operands, ATimeThatWouldWrapIsRefused) {
  using Unsigned = chrono::duration<std::uint64_t, std::nano>;
  using Days = chrono::duration<std::int64_t, chrono::days::period>;
  expect_error(ErrorCode::overflow, {"of seconds"},
               [] { return Scalar(chrono::sys_time<Days>::max()); });
  expect_error(ErrorCode::overflow, {"of seconds"}, [] { return Scalar(Days::min()); });
  expect_error(ErrorCode::overflow, {"nanoseconds"}, [] { return Scalar(Unsigned::max()); });
  EXPECT_EQ(Scalar(chrono::nanoseconds::max()).to_string(), "PT9223372036.854775807S");
}

TEST(Operands, WhatIsNoValueIsRefused) {
  const char* absent = nullptr;
  expect_error(ErrorCode::invalid_argument, {"is_null"}, [&] { return Scalar(absent); });
  expect_error(ErrorCode::invalid_argument, {"2023-2-29"}, [] { return Scalar(2023y / 2 / 29); });
}

TEST(Operands, TwoLiteralsInBracesAreTwoValues) {
  const Block block = block_of(people(5));
  EXPECT_EQ(block.count({{"id", Op::in, {"id-1", "id-3"}}}), 2);
  EXPECT_EQ(block.count({{"age", Op::in, {0, 4}}}), 2);
  EXPECT_EQ(block.count({{"age", Op::in, {0}}}), 1);
  EXPECT_EQ(block.scan({.columns = {{"age", "id"}}}).schema().children.size(), 2);
}

}  // namespace
}  // namespace colstash
