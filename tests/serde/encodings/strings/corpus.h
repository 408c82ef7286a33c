// Columns of every kind that a string encoding may meet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace colstash::detail::strings {

using Values = std::vector<std::string>;
using Random = std::mt19937_64;

/// Fixed, unless COLSTASH_TEST_SEED gives another. Printed on first use.
std::uint64_t test_seed();

Values generate(std::size_t count, const std::function<std::string(std::size_t)>& value);

std::string padded(std::uint64_t number, std::size_t width);
std::string random_text(Random& random, std::size_t length, std::string_view letters);
std::string random_bytes(Random& random, std::size_t length);
std::string sentence(Random& random, std::size_t words);

struct Kind {
  std::string name;
  Values values;
};

/// Ordinary kinds have `count` values each; extreme ones have as many as they need.
std::vector<Kind> ordinary_kinds(Random& random, std::size_t count);
std::vector<Kind> extreme_kinds(Random& random);

}  // namespace colstash::detail::strings
