// A job whose checkpoints, and the names that C++ types are stored under, must not change.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "colstash/store.h"
#include "golden_records.h"

namespace golden {

/// Each of these is named in another way.
using Alternative =
    std::variant<Colour, std::uint8_t, std::uint8_t, std::vector<std::int32_t>,
                 std::vector<std::byte>, std::array<double, 2>, std::map<std::string, bool>,
                 std::pair<std::int8_t, Point>, std::optional<std::int64_t>,
                 std::variant<float, std::uint64_t>, std::chrono::sys_seconds,
                 std::chrono::local_time<std::chrono::microseconds>, std::chrono::sys_days,
                 std::chrono::milliseconds, std::chrono::duration<double>, std::chrono::month,
                 std::chrono::time_point<std::chrono::steady_clock, std::chrono::nanoseconds>>;

/// One of each.
inline std::vector<Alternative> alternatives() {
  return []<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::vector<Alternative>{Alternative(std::in_place_index<kIndex>)...};
  }(std::make_index_sequence<std::variant_size_v<Alternative>>());
}

struct Shape {
  virtual ~Shape() = default;
  virtual double size() const = 0;
};

struct Circle : Shape {
  double size() const override { return radius; }
  double radius = 0;
};
COLSTASH_RECORD(Circle, radius)

struct Square : Shape {
  double size() const override { return side; }
  std::int32_t side = 0;
};
COLSTASH_RECORD(Square, side)

inline std::vector<std::unique_ptr<Shape>> shapes() {
  auto square = std::make_unique<Square>();
  square->side = 9;
  auto circle = std::make_unique<Circle>();
  circle->radius = 2.5;
  std::vector<std::unique_ptr<Shape>> all(3);
  all[0] = std::move(square);
  all[2] = std::move(circle);
  return all;
}

inline std::string job_id() {
  return "Job 7/\xc3\xa9";
}

/// The job was interrupted here, so its last stage has two partitions and no manifest.
inline constexpr const char* kUnfinishedPart = "numbers 2";

struct Stages {
  colstash::Dataset records;
  colstash::Dataset alternatives;
  colstash::Dataset shapes;
  colstash::Dataset numbers;
};

/// Tells `on_compute` of each part that has no checkpoint, before it is computed.
inline Stages run_stages(colstash::Job& job,
                         const std::function<void(const std::string& part)>& on_compute) {
  colstash::add_subclass<Shape, Circle>();
  colstash::add_subclass<Shape, Square>();
  const auto announced = [&](const char* part, auto compute) {
    return [&on_compute, part, compute] {
      on_compute(part);
      return compute();
    };
  };
  const auto number = [&](std::size_t partition) {
    on_compute("numbers " + std::to_string(partition));
    return std::vector{static_cast<std::int64_t>(partition)};
  };
  const std::string too_long_for_a_directory = "shapes" + std::string(100, '_');
  return {job.stage("records", announced("records", records), {.version = "2"}),
          job.stage("Alternatives", announced("alternatives", alternatives)),
          job.stage(too_long_for_a_directory, announced("shapes", shapes)),
          job.stage("numbers", 3, number)};
}

}  // namespace golden
