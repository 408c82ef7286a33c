// The records that are stored. Each is a function of its row number alone, so that any partition
// can be computed on any thread, and again.
#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string>
#include <string_view>
#include <variant>

#include "colstash/vectors.h"
#include "plan.h"

namespace persist_count {

/// The SplitMix64 generator's output at `position`.
inline std::uint64_t random_bits(std::uint64_t position) {
  std::uint64_t bits = (position + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

struct Person {
  std::string id;
  std::int32_t age = 0;
};
COLSTASH_RECORD(Person, id, age)

struct Cat {
  std::string name;
  std::int32_t age = 0;
  bool indoor = false;
};
COLSTASH_RECORD(Cat, name, age, indoor)

struct Dog {
  std::string name;
  std::int32_t age = 0;
  double weight = 0;
};
COLSTASH_RECORD(Dog, name, age, weight)

using Pet = std::variant<Cat, Dog>;

/// Person("id-" + row, a random 31-bit integer), as in SPARK-22367. The ages are summed.
struct People {
  using Record = Person;

  /// Prints the id in place, since a slower source would flatter the ratios of first counts. There
  /// is room for the rows below 10^12.
  [[gnu::always_inline, gnu::flatten]] static Person make(std::uint64_t row) {
    Person person{{"id-000000000000", 15}, static_cast<std::int32_t>(random_bits(row) >> 33)};
    char* start = person.id.data();
    person.id.erase(std::to_chars(start + 3, start + person.id.size(), row).ptr - start);
    return person;
  }
};

/// Random doubles from 0 up to 1. All of them are summed.
struct Vectors {
  using Record = colstash::DenseVector;
  static constexpr std::size_t kDimension = 20;

  static Record make(std::uint64_t row) {
    Record vector{std::vector<double>(kDimension)};
    for (std::size_t i = 0; i < kDimension; ++i) {
      const auto mantissa = static_cast<std::int64_t>(random_bits((row * kDimension) + i) >> 11);
      vector.values[i] = static_cast<double>(mantissa) * 0x1p-53;
    }
    return vector;
  }
};

/// Cats and dogs in random order. The ages of both are summed.
struct Pets {
  using Record = Pet;

  static Pet make(std::uint64_t row) {
    static constexpr std::array<std::string_view, 8> kNames{
        "Bella", "Charlie", "Luna", "Max", "Marmalade", "Oliver", "Pepper", "Sir Whiskers"};
    const std::uint64_t bits = random_bits(row);
    const std::string_view name = kNames[(bits >> 8) % kNames.size()];
    const auto age = static_cast<std::int32_t>((bits >> 16) % 20);
    if (bits % 2 == 0) {
      return Cat{std::string(name), age, (bits >> 1) % 2 == 0};
    }
    return Dog{std::string(name), age, static_cast<double>(20 + ((bits >> 32) % 600)) / 10};
  }
};

template <class Workload>
auto generate(Rows rows) {
  return std::views::iota(rows.begin, rows.end) |
         std::views::transform([](std::uint64_t row) { return Workload::make(row); });
}

/// Calls `action` with a value of the plan's workload.
template <class Action>
auto with_workload(const Plan& plan, Action action) {
  if (plan.workload == "person") {
    return action(People());
  }
  if (plan.workload == "vectors") {
    return action(Vectors());
  }
  return action(Pets());
}

/// Depends on every bit of every record, and on their order.
class Checksum {
 public:
  std::uint64_t value() const { return state_; }

  void operator()(const Person& person) { add_all(person.id, person.age); }
  void operator()(const Cat& cat) { add_all("Cat", cat.name, cat.age, cat.indoor); }
  void operator()(const Dog& dog) {
    add_all("Dog", dog.name, dog.age, std::bit_cast<std::uint64_t>(dog.weight));
  }
  void operator()(const Pet& pet) { std::visit(*this, pet); }
  void operator()(const colstash::DenseVector& vector) {
    add(vector.values.size());
    for (const double value : vector.values) {
      add(std::bit_cast<std::uint64_t>(value));
    }
  }

  void add(std::uint64_t bits) { state_ = random_bits(state_ ^ bits); }

 private:
  void add(std::string_view text) { add(std::hash<std::string_view>()(text)); }

  template <class... Values>
  void add_all(const Values&... values) {
    (add(values), ...);
  }

  std::uint64_t state_ = 0;
};

}  // namespace persist_count
