// The few values that a pattern is inferred from, and what they say of its numbers.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "serde/encodings/strings.h"

namespace colstash::detail::strings {

/// A set of examples, a bit for each.
using Rows = std::uint64_t;
inline constexpr std::size_t kMaxExamples = 64;

template <class T>
using PerRow = std::array<T, kMaxExamples>;

inline std::size_t size_of(Rows rows) {
  return static_cast<std::size_t>(std::popcount(rows));
}

inline std::size_t first_of(Rows rows) {
  return static_cast<std::size_t>(std::countr_zero(rows));
}

template <class Visit>
void for_each_row(Rows rows, Visit visit) {
  for (; rows != 0; rows &= rows - 1) {
    visit(first_of(rows));
  }
}

template <class Test>
Rows rows_where(Rows rows, Test test) {
  Rows found = 0;
  for_each_row(rows, [&](std::size_t row) { found |= Rows{test(row)} << row; });
  return found;
}

struct Examples {
  PerRow<std::string_view> values{};
  Rows all = 0;
  /// A fair sample, in which each even row comes just before the next in its stream. The others
  /// are hints: a pattern takes them in only where that costs the voters nothing.
  Rows voters = 0;

  static Examples of(const Strings& strings);
  void add_hint(std::string_view value);

  std::size_t votes(Rows rows) const { return size_of(rows & voters); }
  /// Orders sets by their votes, and then by their hints.
  std::size_t weight(Rows rows) const { return votes(rows) * kMaxExamples + size_of(rows); }
  /// Whether what `part` leaves of `whole` is best stored as exceptions.
  bool nearly_all(Rows part, Rows whole) const { return 10 * votes(part) >= 9 * votes(whole); }

  /// The weightiest subset of `rows` that have one `key(row)`.
  template <class Key>
  Rows commonest(Rows rows, Key key) const {
    Rows best = 0;
    while (weight(rows) > weight(best)) {
      const auto wanted = key(first_of(rows));
      const Rows alike = rows_where(rows, [&](std::size_t row) { return key(row) == wanted; });
      best = weight(alike) > weight(best) ? alike : best;
      rows &= ~alike;
    }
    return best;
  }
};

/// Bits for each number like those of the voters `rows`, packed as they are or as differences.
double packed_bits(const PerRow<std::uint64_t>& numbers, Rows rows);
/// The same, or as the codes of a dictionary if that is less.
double coded_bits(const PerRow<std::uint64_t>& numbers, Rows rows);

}  // namespace colstash::detail::strings
