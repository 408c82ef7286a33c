// Kernels that make lanes from other lanes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serde/encodings/numbers/lanes.h"

namespace colstash::detail::numbers {

/// Maps `x` to `base + x * factor`.
struct Line {
  std::uint64_t base;
  std::uint64_t factor;
};

/// Outputs must not overlap inputs. Only those for runs write past their last value.
struct MapKernels {
  /// Writes the line at 0, 1, 2 and so on.
  void (*fill)(Line line, std::size_t count, void* out);
  /// Writes the line at each of the `narrow` lanes, which are no wider than these.
  void (*widen)(const void* narrow, std::size_t narrow_width, std::size_t count, Line line,
                void* out);
  /// Undoes widen. Every lane must be on the line, whose factor is not 0.
  void (*narrow)(const void* values, std::size_t count, Line line, std::size_t narrow_width,
                 void* out);
  /// Writes `count` - 1 differences between neighbours.
  void (*differences)(const void* values, std::size_t count, void* out);
  /// Replaces each lane by `start` plus all the lanes up to it, and returns the last result.
  std::uint64_t (*accumulate)(void* values, std::size_t count, std::uint64_t start);
  /// Writes `table[index - first]` for unsigned indices of `index_width` bytes, at most 4.
  void (*look_up)(const void* table, const void* indices, std::size_t index_width,
                  std::uint32_t first, std::size_t count, void* out);
  /// Writes the first of `values`, and moves on to the next after each set bit of `steps`, from bit
  /// `begin`. It may read Buffer::kPadding bytes past the values.
  void (*step_through)(const void* values, const std::uint8_t* steps, std::size_t begin,
                       std::size_t count, void* out);
  /// Writes `count` values from position `begin`, which is in the first of the runs. Each run has
  /// a value and a last position. It may overwrite Buffer::kPadding bytes more.
  void (*expand_runs)(const void* values, const std::uint32_t* lasts, std::size_t begin,
                      std::size_t count, void* out);
  /// The same, but quicker for runs of a few values. It may read Buffer::kPadding bytes past
  /// theirs.
  void (*expand_short_runs)(const void* values, const std::uint32_t* lasts, std::size_t begin,
                            std::size_t count, void* out);
};

/// For lanes of `width` bytes, on the best SIMD target that this CPU has.
const MapKernels& map_kernels(std::size_t width);

/// Widens signed integers of 8 bytes to 16.
void extend_to_128(const void* words, std::size_t count, void* out);

/// Writes the values at `positions`.
inline void pick(const void* values, std::size_t width, Positions positions, void* out) {
  map_kernels(width).look_up(values, positions.data(), sizeof(std::uint32_t), 0, positions.size(),
                             out);
}

/// Multiplying a multiple of `odd` by this divides it exactly, and maps no other number as low.
constexpr std::uint64_t inverse_of(std::uint64_t odd) {
  std::uint64_t inverse = odd;  // right in 3 bits, and each step of Newton's method doubles that
  for (int step = 0; step < 5; ++step) {
    inverse *= 2 - odd * inverse;
  }
  return inverse;
}

}  // namespace colstash::detail::numbers
