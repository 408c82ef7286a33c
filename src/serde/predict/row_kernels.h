// Kernels that do the work of a prediction on each row.
#pragma once

#include <cstddef>
#include <cstdint>

namespace colstash::detail::predict {

/// As many as a null mask gives, and one more.
inline constexpr std::size_t kFewKeys = 4;

/// Outputs must not overlap inputs.
struct RowKernels {
  /// Writes `1 + min(lane - low, keys - 1)`.
  void (*to_keys)(const void* lanes, std::size_t count, std::uint64_t low, std::size_t keys,
                  std::uint16_t* out);
  /// Writes `(lane ^ flip) - base`.
  void (*to_integers)(const void* lanes, std::size_t count, std::uint64_t flip, std::uint64_t base,
                      std::uint64_t* out);
  /// Adds `integer * factor` to each lane.
  void (*add_multiples)(const std::uint64_t* integers, std::size_t count, std::uint64_t factor,
                        void* lanes);
  /// Writes `table[key]`, where keys are under kFewKeys.
  void (*look_up_few)(const void* table, const std::uint16_t* keys, std::size_t count, void* out);
  void (*add_constant)(std::uint64_t constant, std::size_t count, void* lanes);
};

/// For lanes of `width` bytes, on the best SIMD target that this CPU has.
const RowKernels& row_kernels(std::size_t width);

}  // namespace colstash::detail::predict
