// The tables of byte shuffles behind bin_kernels.cc. An index with its top bit set gives zero.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace colstash::detail::numbers {

using Shuffle = std::array<std::uint8_t, 16>;
inline constexpr std::uint8_t kNoByte = 0x80;

/// The bits of a bitmap that pick one shuffle of lanes of `width` bytes.
constexpr std::size_t shuffle_bits(std::size_t width) {
  return std::min<std::size_t>(8, sizeof(Shuffle) / width);
}

/// `index(bits, lane, byte)` gives each byte of the shuffle for `bits`.
template <std::size_t kWidth, class Index>
constexpr auto shuffles(Index index) {
  std::array<Shuffle, std::size_t{1} << shuffle_bits(kWidth)> table{};
  for (unsigned bits = 0; bits < table.size(); ++bits) {
    for (unsigned i = 0; i < sizeof(Shuffle); ++i) {
      table[bits][i] = static_cast<std::uint8_t>(index(bits, i / kWidth, i % kWidth));
    }
  }
  return table;
}

/// Moves the lanes whose bits are set to the front.
template <std::size_t kWidth>
alignas(64) static constexpr auto kKeepShuffles =
    shuffles<kWidth>([](unsigned bits, std::size_t lane, std::size_t byte) {
      for (; lane > 0 && bits != 0; --lane) {
        bits &= bits - 1;
      }
      return bits == 0 ? 0 : static_cast<std::size_t>(std::countr_zero(bits)) * kWidth + byte;
    });

constexpr std::size_t ones_before(unsigned bits, std::size_t lane) {
  return static_cast<std::size_t>(std::popcount(bits & ((1U << lane) - 1)));
}

/// Moves lanes from the front to where the bits are set. For bytes, the upper half holds only the
/// number of bits set, and the entry of kUpperMergeShuffles for the next 8 bits is added.
template <std::size_t kWidth>
alignas(64) static constexpr auto kMergeShuffles =
    shuffles<kWidth>([](unsigned bits, std::size_t lane, std::size_t byte) {
      const bool taken = lane >= 8 || (bits >> lane & 1) != 0;
      return ones_before(bits, lane) * kWidth + byte + (taken ? 0 : kNoByte);
    });

alignas(64) inline constexpr auto kUpperMergeShuffles = shuffles<1>([](unsigned bits,
                                                                       std::size_t lane,
                                                                       std::size_t /*byte*/) {
  return lane < 8 ? 0 : kMergeShuffles<1>[bits][lane - 8];
});

/// Less a merge shuffle, this is the one that moves lanes to where the bits are clear.
template <std::size_t kWidth>
alignas(16) inline constexpr Shuffle kMergeComplement =
    shuffles<kWidth>([](unsigned /*bits*/, std::size_t lane, std::size_t byte) {
      return lane * kWidth + 2 * byte + kNoByte;
    })[0];

/// Unpacks 16 bytes or fewer into 32: the shuffle gives each packed value a window of the bytes
/// that hold it, and the factor moves it to the top of that.
template <class Window>
struct alignas(32) Spreader {
  static constexpr std::size_t kValues = 32 / sizeof(Window);
  static constexpr unsigned kMostBits = 4 * sizeof(Window);

  std::array<std::uint8_t, 32> shuffle;
  std::array<Window, kValues> factors;
};

/// One for each number of bits, from 1.
template <class Window>
inline constexpr auto kSpreaders = [] {
  std::array<Spreader<Window>, Spreader<Window>::kMostBits> table{};
  for (std::size_t bits = 1; bits <= table.size(); ++bits) {
    for (std::size_t i = 0; i < 32; ++i) {
      const std::size_t first = i / sizeof(Window) * bits;
      table[bits - 1].shuffle[i] = static_cast<std::uint8_t>((first / 8 + i % sizeof(Window)) % 16);
      table[bits - 1].factors[i / sizeof(Window)] =
          static_cast<Window>(1U << (8 * sizeof(Window) - bits - first % 8));
    }
  }
  return table;
}();

}  // namespace colstash::detail::numbers
