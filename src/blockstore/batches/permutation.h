// The order of a shuffle.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace colstash::detail {

/// A pseudorandom permutation of the numbers below `size`, which takes no memory. It is a Feistel
/// network over the next power of two, applied again to any result that is too large.
///
/// Users repeat their runs by its seed, so what it gives must never change.
class Permutation {
 public:
  Permutation(std::uint64_t size, std::uint64_t seed);

  /// Fills `places` with those of `first` and the numbers after it, which are all below the size.
  void place(std::uint64_t first, std::span<std::uint64_t> places) const;

 private:
  static constexpr std::size_t kRounds = 8;

  void scramble(std::span<std::uint64_t> numbers) const;

  std::uint64_t size_;
  unsigned low_bits_ = 0;
  unsigned high_bits_ = 0;
  std::array<std::uint32_t, kRounds> keys_{};
};

}  // namespace colstash::detail
