#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <deque>
#include <limits>
#include <list>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <tuple>
#include <unordered_map>
#include <variant>

#include "serde/records/round_trip.h"

namespace colstash {
namespace {

namespace chrono = std::chrono;
using namespace std::chrono_literals;

template <class... Numbers>
void expect_extremes_survive() {
  expect_round_trip<std::tuple<Numbers...>>(
      {{std::numeric_limits<Numbers>::lowest()...}, {}, {std::numeric_limits<Numbers>::max()...}});
}

TEST(Numbers, ExtremesOfEveryWidthSurvive) {
  expect_extremes_survive<bool, signed char, unsigned char, short, unsigned short, int, unsigned,
                          long, unsigned long long, float, double, char, wchar_t, char8_t, char16_t,
                          char32_t>();
}

TEST(Numbers, FloatsKeepTheirBits) {
  const std::vector<std::uint64_t> bits{0, 1ULL << 63, 0x7ff8000000000001, 0xfff8000000000123, 1};
  std::vector<double> values(bits.size());
  std::ranges::transform(bits, values.begin(), std::bit_cast<double, std::uint64_t>);
  std::vector<std::uint64_t> read;
  for (const double value : block_of(values).records<double>()) {
    read.push_back(std::bit_cast<std::uint64_t>(value));
  }
  EXPECT_EQ(read, bits);
}

TEST(Numbers, TypesGoBySizeAndSignNotBySpelling) {
  EXPECT_EQ(schema_of<long long>(), schema_of<std::int64_t>());
  EXPECT_EQ(schema_of<long long>().type, Type::int64);
  EXPECT_EQ(schema_of<char>().type, Type::int8);
  EXPECT_EQ(schema_of<wchar_t>().type, Type::uint32);
  EXPECT_EQ(schema_of<char16_t>().type, Type::uint16);
}

enum class Colour : std::int16_t { red = -1, green = 300 };
enum class Switch : bool { off, on };
enum Loose { first, second };

TEST(Enums, AreStoredAsTheirIntegers) {
  expect_round_trip<std::tuple<Colour, Switch, Loose>>(
      {{Colour::red, Switch::on, second}, {Colour::green, Switch::off, first}});
  expect_records<std::int16_t>(block_of(std::vector{Colour::red, Colour::green}), {-1, 300});
}

TEST(Strings, EveryShortLengthSurvivesGrowingAndShrinking) {
  std::vector<std::string> strings;
  for (int size = 0; size <= 40; ++size) {
    std::string text;
    for (int i = 0; i < size; ++i) {
      text += static_cast<char>((i * 37) + (size % 2));  // has a null byte, and is not UTF-8
    }
    strings.push_back(text);
  }
  expect_round_trip(strings);
  std::ranges::reverse(strings);
  expect_round_trip(strings);
}

TEST(Strings, WideTextAndBytesSurvive) {
  expect_round_trip<std::tuple<std::u8string, std::u16string, std::vector<std::byte>>>(
      {{u8"żółw", u"żółw", {std::byte{0}, std::byte{255}}}, {}});
  EXPECT_EQ(schema_of<std::vector<std::byte>>().type, Type::binary);
}

TEST(Strings, ViewsAreWrittenAndReadAsPlainValues) {
  const Block block = block_of(std::vector<std::string_view>{"one", "", "three"});
  expect_records<std::string>(block, {"one", "", "three"});
  expect_records<std::string_view>(block, {"one", "", "three"});
}

TEST(Containers, SequencesSetsAndMapsSurvive) {
  using All = std::tuple<std::vector<bool>, std::vector<std::vector<int>>, std::deque<short>,
                         std::list<Person>, std::set<std::string>, std::multiset<int>,
                         std::map<std::string, Person>, std::unordered_map<int, std::vector<int>>,
                         std::multimap<int, int>, std::map<std::optional<int>, int>>;
  const All full{{true, false, true},
                 {{1, 2}, {}, {3}},
                 {4, 5},
                 {{"a", 1}},
                 {"x", "y"},
                 {7, 7},
                 {{"k", {"b", 2}}},
                 {{1, {2}}, {3, {}}},
                 {{1, 9}, {1, 8}},
                 {{std::nullopt, 1}, {2, 3}}};
  expect_round_trip<All>({full, {}, full, full, {}});
  EXPECT_EQ((schema_of<std::map<int, int>>().type), Type::map);
}

struct Grid {
  int cells[2][2]{};  // NOLINT(modernize-avoid-c-arrays)
  std::array<std::string, 2> labels;
  std::array<int, 0> nothing{};

  bool operator==(const Grid& other) const = default;
};
COLSTASH_RECORD(Grid, cells, labels, nothing)

TEST(Containers, ArraysSurviveEvenWhenAbsent) {
  const Grid grid{{{1, 2}, {3, 4}}, {"a", "b"}};
  expect_round_trip<std::optional<Grid>>({grid, std::nullopt, Grid{}, std::nullopt, grid});
}

TEST(Containers, AListOfAnotherLengthIsNotReadAsAnArray) {
  expect_unreadable<std::array<int, 2>>(block_of(std::vector<std::vector<int>>{{1, 2}, {3}}), {});
}

TEST(Containers, RepeatedKeysAreNotDroppedByASetOrMap) {
  expect_unreadable<std::set<int>>(block_of(std::vector<std::vector<int>>{{1, 1}}), {"repeats"});
  expect_unreadable<std::map<int, int>>(
      block_of(std::vector<std::multimap<int, int>>{{{1, 2}, {1, 3}}}), {"repeats"});
}

TEST(Containers, TheEntriesOfAMapAreRecords) {
  const Block block = block_of(std::map<std::string, int>{{"a", 1}, {"b", 2}});
  expect_records<std::pair<std::string, int>>(block, {{"a", 1}, {"b", 2}});
  expect_records<std::pair<const std::string, int>>(block, {{"a", 1}, {"b", 2}});
}

TEST(Optionals, TheLastNullSurvivesAtAWordBoundary) {
  for (const std::size_t rows : {3, 63, 64, 65}) {
    std::vector<std::optional<bool>> flags(rows, true);
    flags[1] = false;
    flags.back().reset();
    expect_records(block_of(flags, 1000), flags);
  }
}

struct Empty {
  bool operator==(const Empty& other) const = default;
};
COLSTASH_RECORD(Empty)

TEST(Optionals, EveryLevelOfAbsenceIsKeptApart) {
  using Inner = std::optional<int>;
  expect_round_trip<std::optional<Inner>>(
      {Inner(1), std::optional<Inner>(), std::make_optional(Inner()), Inner(2)});
  expect_round_trip<std::optional<Empty>>({Empty{}, Empty{}, std::nullopt, Empty{}, std::nullopt});
  expect_round_trip<std::optional<std::monostate>>({std::monostate(), std::nullopt});
  expect_round_trip<Empty>({{}, {}, {}, {}});
}

TEST(Optionals, RandomNestsOfAbsentValuesSurvive) {
  using Choice = std::variant<std::optional<Person>, std::optional<Empty>, std::monostate>;
  using Entry = std::pair<std::optional<std::string>, std::optional<Choice>>;
  using Nest = std::optional<std::vector<std::optional<Entry>>>;
  constexpr unsigned kSeed = 22367;
  SCOPED_TRACE("seed " + std::to_string(kSeed));
  std::mt19937 random(kSeed);
  const auto maybe = [&](auto value) {
    return random() % 3 == 0 ? std::nullopt : std::make_optional(value);
  };
  std::vector<Nest> nests;
  for (int row = 0; row < 500; ++row) {
    std::vector<std::optional<Entry>> entries(random() % 4);
    for (auto& entry : entries) {
      const std::array<Choice, 3> choices{maybe(Person{"p", row}), maybe(Empty{}),
                                          std::monostate()};
      entry = maybe(Entry{maybe(std::to_string(row)), maybe(choices[random() % 3])});
    }
    nests.push_back(maybe(entries));
  }
  expect_records(block_of(nests, 64), nests);
}

TEST(Chrono, TimesSurviveInEveryUnit) {
  using All = std::tuple<chrono::nanoseconds, chrono::minutes, chrono::duration<int, std::centi>,
                         chrono::duration<double>, chrono::duration<int, std::ratio<1, 60>>,
                         chrono::system_clock::time_point, chrono::local_seconds, chrono::sys_days,
                         chrono::year_month_day, chrono::steady_clock::time_point, chrono::year,
                         chrono::month, chrono::day, chrono::weekday>;
  const chrono::sys_days day = 1969y / 7 / 20;
  const All times{chrono::nanoseconds::min(),
                  -5min,
                  chrono::duration<int, std::centi>(7),
                  1.5s,
                  chrono::duration<int, std::ratio<1, 60>>(61),
                  day + 1ns,
                  chrono::local_seconds(9s),
                  day,
                  2024y / 2 / 29,
                  chrono::steady_clock::time_point(3us),
                  -44y,
                  chrono::March,
                  15d,
                  chrono::Sunday};
  expect_round_trip<All>({times, times});
  using Clock = chrono::hh_mm_ss<chrono::seconds>;
  EXPECT_EQ(read_all<Clock>(block_of(std::vector{Clock(-3725s)}))[0].to_duration(), -3725s);
}

TEST(Chrono, TimesHaveArrowsTypes) {
  EXPECT_EQ(schema_of<chrono::sys_time<chrono::microseconds>>(),
            (Field{.type = Type::timestamp, .unit = TimeUnit::microsecond, .time_zone = "UTC"}));
  EXPECT_EQ(schema_of<chrono::local_seconds>(), Field{.type = Type::timestamp});
  EXPECT_EQ(schema_of<chrono::year_month_day>(), Field{.type = Type::date32});
  expect_records<chrono::seconds>(block_of(std::vector{2h}), {7200s});
}

TEST(Chrono, ATimeThatWouldChangeIsRefused) {
  expect_error(ErrorCode::invalid_argument, {"out of range"},
               [] { block_of(std::vector{chrono::hours::max()}); });
  expect_error(ErrorCode::invalid_argument, {"calendar"},
               [] { block_of(std::vector{2023y / 2 / 29}); });
  expect_unreadable<chrono::minutes>(block_of(std::vector{61s}), {"too fine"});
  expect_unreadable<chrono::duration<std::int8_t>>(block_of(std::vector{200s}), {"too large"});
  expect_unreadable<chrono::year_month_day>(
      block_of(std::vector{chrono::sys_days(chrono::days(20'000'000))}), {"beyond"});
  expect_unreadable<chrono::duration<double, std::milli>>(
      block_of(std::vector{chrono::duration<double>(1)}), {"duration<1/1>", "duration<1/1000>"});
}

}  // namespace
}  // namespace colstash
