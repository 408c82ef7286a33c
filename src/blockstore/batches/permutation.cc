#include "blockstore/batches/permutation.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace colstash::detail {
namespace {

// A network of fewer bits favours some orders.
constexpr unsigned kLeastBits = 8;

// SplitMix64.
std::uint64_t next_random(std::uint64_t& state) {
  std::uint64_t bits = state += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

// Gives so many bits, from 1 to 32.
std::uint64_t hash(std::uint64_t half, std::uint32_t key, unsigned bits) {
  std::uint32_t mixed = (static_cast<std::uint32_t>(half) ^ key) * 0x85EBCA6B;
  mixed = (mixed ^ (mixed >> 15)) * 0xC2B2AE35;
  return mixed >> (32 - bits);
}

}  // namespace

Permutation::Permutation(std::uint64_t size, std::uint64_t seed) : size_(size) {
  const auto needed = static_cast<unsigned>(std::bit_width(std::max<std::uint64_t>(size, 1) - 1));
  const unsigned bits = std::max(needed, kLeastBits);
  low_bits_ = bits / 2;
  high_bits_ = bits - low_bits_;
  std::uint64_t state = next_random(seed) ^ size;
  for (std::uint32_t& key : keys_) {
    key = static_cast<std::uint32_t>(next_random(state));
  }
}

// A round is done for many numbers at once, since each must wait for the round before.
void Permutation::scramble(std::span<std::uint64_t> numbers) const {
  const unsigned low_bits = low_bits_;
  const unsigned high_bits = high_bits_;
  const std::uint64_t low_mask = (std::uint64_t{1} << low_bits) - 1;
  for (std::size_t round = 0; round < kRounds; round += 2) {
    const std::uint32_t low_key = keys_.at(round);
    const std::uint32_t high_key = keys_.at(round + 1);
    for (std::uint64_t& number : numbers) {
      number ^= hash(number >> low_bits, low_key, low_bits);
      number ^= hash(number & low_mask, high_key, high_bits) << low_bits;
    }
  }
}

void Permutation::place(std::uint64_t first, std::span<std::uint64_t> places) const {
  std::iota(places.begin(), places.end(), first);
  std::vector<std::uint64_t> numbers(places.begin(), places.end());
  std::vector<std::size_t> unplaced(places.size());
  std::iota(unplaced.begin(), unplaced.end(), 0);
  while (!numbers.empty()) {
    scramble(numbers);
    std::size_t left = 0;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const std::uint64_t number = numbers[i];
      places[unplaced[i]] = number;
      numbers[left] = number;
      unplaced[left] = unplaced[i];
      left += number >= size_ ? 1 : 0;
    }
    numbers.resize(left);
  }
}

}  // namespace colstash::detail
