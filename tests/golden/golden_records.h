// Records whose stored names and shapes, which the C++ layer chooses, must not change either.
#pragma once

#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "colstash/records.h"

namespace golden {

enum class Colour : std::uint8_t { red, green };

struct Point {
  double x;
  double y;
  bool operator==(const Point& other) const = default;
};
COLSTASH_RECORD(Point, x, y)

struct Everything {
  std::string name;
  Colour colour;
  std::optional<Point> place;
  std::optional<std::optional<std::int16_t>> twice;
  std::vector<bool> flags;
  std::array<float, 2> pair;
  std::map<std::string, std::int64_t> counts;
  std::tuple<std::uint32_t, std::pair<char, bool>> parts;
  std::variant<std::monostate, std::int32_t, std::string, Point> choice;
  std::chrono::sys_seconds when;
  std::chrono::milliseconds span;
  bool operator==(const Everything& other) const = default;
};
COLSTASH_RECORD(Everything, name, colour, place, twice, flags, pair, counts, parts, choice, when,
                span)

inline std::vector<Everything> records() {
  const std::chrono::sys_seconds when{std::chrono::seconds(1'700'000'000)};
  const std::chrono::milliseconds span(-5);
  return {
      {"a",
       Colour::green,
       Point{1, 2},
       {{3}},
       {true, false},
       {0.5F, -1},
       {{"k", 4}},
       {5, {'c', true}},
       Point{6, 7},
       when,
       span},
      {"", Colour::red, {}, {}, {}, {}, {}, {}, "text", {}, {}},
      {"c", Colour::red, {}, std::optional<std::int16_t>(), {}, {}, {}, {}, 8, when, span},
      {},
  };
}

}  // namespace golden
