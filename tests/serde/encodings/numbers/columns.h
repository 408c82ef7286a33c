// Seeded columns of numbers, and what is true of them, worked out without the code under test.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "serde/encodings/numbers.h"

namespace colstash::detail::numbers {

using Random = std::mt19937_64;

/// Seeded by --gtest_random_seed with --gtest_shuffle, and otherwise fixed. Prints the seed.
Random seeded_random();

struct TestColumn {
  std::string name;
  NumberType type;
  Buffer bytes{};

  std::size_t count() const { return bytes.size() / type.width; }
  Numbers numbers() const { return {type, bytes.data(), count()}; }
  const std::byte* at(std::size_t position) const { return bytes.data() + position * type.width; }

  Int256 key(std::size_t position) const;
  /// For floats.
  double value(std::size_t position) const;
};

template <class T>
constexpr NumberType type_of() {
  using Kind = NumberType::Kind;
  if (std::is_floating_point_v<T>) {
    return {Kind::floating, sizeof(T)};
  }
  return {std::is_unsigned_v<T> ? Kind::unsigned_integer : Kind::signed_integer, sizeof(T)};
}

/// `make(i)` gives each value.
template <class T, class Make>
TestColumn column_of(std::size_t count, Make make) {
  TestColumn column{"", type_of<T>()};
  for (std::size_t i = 0; i < count; ++i) {
    column.bytes.push(static_cast<T>(make(i)));
  }
  return column;
}

/// Visits a column for every type and every pattern of data. `count()` gives each one's length.
void for_each_column(Random& random, const std::function<std::size_t()>& count,
                     const std::function<void(const TestColumn&)>& visit);

}  // namespace colstash::detail::numbers
