#include "serde/encodings/strings/pattern_examples.h"

#include <algorithm>
#include <span>

#include "serde/encodings/strings/sample.h"

namespace colstash::detail::strings {
namespace {

constexpr std::size_t kPairs = 24;

// The logarithm of `highest` + 1, to within 0.09, and the same with every maths library.
double bits_up_to(std::uint64_t highest) {
  const std::uint64_t count = std::max(highest, highest + 1);
  const std::uint64_t whole = std::bit_floor(count);
  return std::countr_zero(whole) + static_cast<double>(count - whole) / static_cast<double>(whole);
}

std::span<std::uint64_t> sorted(const PerRow<std::uint64_t>& numbers, Rows rows,
                                PerRow<std::uint64_t>& storage) {
  std::size_t count = 0;
  for_each_row(rows, [&](std::size_t row) { storage[count++] = numbers[row]; });
  const std::span<std::uint64_t> found(storage.data(), count);
  std::ranges::sort(found);
  return found;
}

// A few numbers at either end may be patches, which take a position and all their bits.
double range_bits(const PerRow<std::uint64_t>& numbers, Rows rows) {
  constexpr double kPositionBits = 8;
  PerRow<std::uint64_t> storage;
  const std::span<const std::uint64_t> all = sorted(numbers, rows, storage);
  const double full = bits_up_to(all.back() - all.front());
  const double patch = (kPositionBits + full) / static_cast<double>(all.size());
  double best = full;
  for (std::size_t low = 0; low <= all.size() / 8; ++low) {
    for (std::size_t high = 0; high <= all.size() / 8; ++high) {
      best = std::min(best, bits_up_to(all[all.size() - 1 - high] - all[low]) +
                                patch * static_cast<double>(low + high));
    }
  }
  return best;
}

}  // namespace

Examples Examples::of(const Strings& strings) {
  Examples examples;
  const std::size_t count = std::min(2 * kPairs, strings.count);
  for (std::size_t row = 0; row < count; ++row) {
    const std::size_t pair =
        count == strings.count ? row / 2 : spread(row / 2, kPairs, strings.count / 2);
    examples.values[row] = strings[2 * pair + row % 2];
  }
  examples.all = examples.voters = (Rows{1} << count) - 1;
  // The ends show how far numbers in order go.
  examples.add_hint(strings[0]);
  examples.add_hint(strings[strings.count - 1]);
  return examples;
}

void Examples::add_hint(std::string_view value) {
  values.at(size_of(all)) = value;
  all = all << 1 | 1;
}

double packed_bits(const PerRow<std::uint64_t>& numbers, Rows rows) {
  constexpr Rows kEvenRows = 0x5555'5555'5555'5555;
  constexpr std::size_t kFewestSteps = 4;
  constexpr double kUnseenSteps = 0.5;
  const double bits = range_bits(numbers, rows);
  const Rows pairs = rows & rows >> 1 & kEvenRows;
  if (size_of(pairs) < kFewestSteps) {
    return bits;
  }
  PerRow<std::uint64_t> steps{};
  for_each_row(pairs, [&](std::size_t row) {
    steps[row] = numbers[row + 1] - numbers[row] + (std::uint64_t{1} << 63);
  });
  return std::min(bits, range_bits(steps, pairs) + kUnseenSteps);
}

double coded_bits(const PerRow<std::uint64_t>& numbers, Rows rows) {
  PerRow<std::uint64_t> storage;
  const std::span<std::uint64_t> all = sorted(numbers, rows, storage);
  const std::size_t distinct = all.size() - std::ranges::unique(all).size();
  const double bits = packed_bits(numbers, rows);
  // Neighbours may be equal however many numbers there are.
  return 3 * distinct <= all.size() ? std::min(bits, bits_up_to(distinct - 1)) : bits;
}

}  // namespace colstash::detail::strings
