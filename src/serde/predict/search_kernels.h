// Kernels that compare one column's sample with those of all the others at once.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace colstash::detail::predict {

/// Two rows of a sample.
using RowPair = std::array<std::uint16_t, 2>;

/// A bit for each of 128 pairs of neighbouring rows.
struct Trend {
  static constexpr std::size_t kSteps = 128;

  std::array<std::uint64_t, 2> moves{};
  std::array<std::uint64_t, 2> rises{};
};

struct SearchKernels {
  /// `table` has rows of `columns` bytes, where 0 is null. For each column, counts the pairs in
  /// which neither row is null, and those of them that are equal. There are under 256 pairs.
  void (*count_agreements)(const std::uint8_t* table, std::size_t columns,
                           std::span<const RowPair> pairs, std::uint8_t* known,
                           std::uint8_t* equal);
  /// For each of the others, how sure it is to move with `trend` or against it: the square of the
  /// excess, in standard deviations.
  void (*compare_trends)(const Trend& trend, std::span<const Trend> others, float* sureness);
};

/// On the best SIMD target that this CPU has.
const SearchKernels& search_kernels();

}  // namespace colstash::detail::predict
