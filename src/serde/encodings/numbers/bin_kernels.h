// Kernels that sort lanes into two sides by a bitmap and merge them again, and that pack the lanes
// of a bin. A bitmap has a bit for each lane, lowest first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "serde/encodings/numbers/pack_kernels.h"

namespace colstash::detail::numbers {

inline constexpr std::size_t kMostBins = 32;

/// A fork stores how many of its bits are set before every multiple of this.
inline constexpr std::size_t kBitsPerRank = 8192;

/// A logarithm that is quick to take: a float's exponent and first three bits. It ascends from 0,
/// in eight steps for each doubling.
template <class Lane>
int bucket_of(Lane distance) {
  return (std::bit_cast<std::int32_t>(static_cast<float>(distance) + 1) >> 20) - (127 << 3);
}

/// Unless it says otherwise, each may read and overwrite Buffer::kPadding bytes past its arrays.
struct BinKernels {
  /// Writes the bucket of each lane's distance from the centre, which is `centre` above `lowest`.
  /// Below the centre, the distance and the bucket are both complemented.
  void (*find_buckets)(const void* values, std::size_t count, std::uint64_t lowest,
                       std::uint64_t centre, std::int16_t* out);
  /// Sets the bits of the lanes that are in any of up to kMostBins intervals, and clears the rest.
  void (*select)(const void* values, std::size_t count, std::span<const LaneInterval> intervals,
                 std::uint8_t* bitmap);
  /// Writes the lanes whose bit is `bit`. `out` may be `values`, and nothing past those changes.
  void (*keep)(const void* values, std::size_t count, const std::uint8_t* bitmap, bool bit,
               void* out);
  /// Takes the next of `zeros` or of `ones`, as each bit says.
  void (*merge)(const void* zeros, const void* ones, const std::uint8_t* bitmap, std::size_t count,
                void* out);
  /// The lanes' bits follow one another, lowest first. Every lane must fit the packing.
  void (*pack)(const void* values, std::size_t count, Packing packing, std::uint8_t* out);
  void (*unpack)(const std::uint8_t* packed, std::size_t count, Packing packing, void* out);
  /// How many of the bits from `begin` up to `end` are set.
  std::size_t (*count_ones)(const std::uint8_t* bitmap, std::size_t begin, std::size_t end);

  /// For each position, writes `before` plus how many bits are set from `first` up to it. `first`
  /// is a multiple of 64. The positions never descend, and are at most kBitsPerRank past it.
  void (*rank)(const std::uint8_t* bitmap, std::size_t first, std::size_t before,
               std::span<const std::uint32_t> positions, std::uint32_t* out);

  /// For each of `count` slots, adds to `sums[slot]` the packed lanes between the next two
  /// `bounds`.
  void (*add_packed)(const std::uint8_t* packed, Packing packing, const std::uint32_t* bounds,
                     const std::uint8_t* slots, std::size_t count, std::uint64_t* sums);
};

/// What BinKernels::pack stored for lane `index`, without its base.
inline std::uint64_t packed_offset(const std::uint8_t* packed, std::size_t index, unsigned bits) {
  const std::size_t bit = index * bits;
  return static_cast<std::uint64_t>(load<__uint128_t>(packed + bit / 8) >> (bit % 8)) &
         low_bits(bits);
}

/// For lanes of `width` bytes, on the best SIMD target that this CPU has.
const BinKernels& bin_kernels(std::size_t width);

}  // namespace colstash::detail::numbers
