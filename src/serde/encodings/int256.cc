#include "serde/encodings/int256.h"

#include <algorithm>
#include <cstring>

namespace colstash::detail {
namespace {

__extension__ using Uint128 = unsigned __int128;

// These two treat the words as unsigned, and return the carry and the remainder.
std::uint64_t multiply_words(Int256& value, std::uint64_t factor) {
  Uint128 carry = 0;
  for (std::uint64_t& word : value.words) {
    carry += Uint128{word} * factor;
    word = static_cast<std::uint64_t>(carry);
    carry >>= 64;
  }
  return static_cast<std::uint64_t>(carry);
}

std::uint64_t divide_words(Int256& value, std::uint64_t divisor) {
  Uint128 remainder = 0;
  for (std::size_t i = value.words.size(); i-- > 0;) {
    remainder = (remainder << 64) | value.words[i];
    value.words[i] = static_cast<std::uint64_t>(remainder / divisor);
    remainder %= divisor;
  }
  return static_cast<std::uint64_t>(remainder);
}

}  // namespace

Int256 Int256::load(const void* bytes, std::size_t width, bool is_signed) {
  const bool negative = is_signed && static_cast<const std::uint8_t*>(bytes)[width - 1] >= 0x80;
  Int256 value = negative ? -1 : 0;
  std::memcpy(value.words.data(), bytes, width);
  return value;
}

Int256 Int256::lowest(std::size_t width, bool is_signed) {
  return is_signed ? -highest(width, true) - 1 : Int256();
}

Int256 Int256::highest(std::size_t width, bool is_signed) {
  const std::size_t bits = 8 * width - (is_signed ? 1 : 0);
  Int256 power;
  power.words[bits / 64] = std::uint64_t{1} << (bits % 64);
  return power - 1;
}

bool Int256::checked_add(const Int256& other) {
  const bool same_sign = negative() == other.negative();
  *this = *this + other;
  return !same_sign || negative() == other.negative();
}

bool Int256::checked_multiply(std::uint64_t factor) {
  const bool was_negative = negative();
  Int256 magnitude = was_negative ? -*this : *this;
  const std::uint64_t carry = multiply_words(magnitude, factor);
  *this = was_negative ? -magnitude : magnitude;
  return carry == 0 && (negative() == was_negative || factor == 0);
}

std::uint64_t Int256::floor_divide(std::uint64_t divisor) {
  if (!negative()) {
    return divide_words(*this, divisor);
  }
  Int256 complement = -*this - 1;
  const std::uint64_t remainder = divide_words(complement, divisor);
  *this = -complement - 1;
  return divisor - 1 - remainder;
}

std::string Int256::to_string() const {
  Int256 magnitude = negative() ? -*this : *this;
  std::string text;
  do {
    text += static_cast<char>('0' + divide_words(magnitude, 10));
  } while (magnitude != 0);
  if (negative()) {
    text += '-';
  }
  std::reverse(text.begin(), text.end());
  return text;
}

Int256 Int256::operator-() const {
  Int256 inverted = *this;
  for (std::uint64_t& word : inverted.words) {
    word = ~word;
  }
  return inverted + 1;
}

Int256 operator+(const Int256& left, const Int256& right) {
  Int256 sum;
  Uint128 carry = 0;
  for (std::size_t i = 0; i < sum.words.size(); ++i) {
    carry += Uint128{left.words[i]} + right.words[i];
    sum.words[i] = static_cast<std::uint64_t>(carry);
    carry >>= 64;
  }
  return sum;
}

Int256 operator*(const Int256& left, const Int256& right) {
  Int256 product;
  for (std::size_t i = right.words.size(); i-- > 0;) {
    product.words = {0, product.words[0], product.words[1], product.words[2]};
    Int256 term = left;
    multiply_words(term, right.words[i]);
    product = product + term;
  }
  return product;
}

std::strong_ordering operator<=>(const Int256& left, const Int256& right) {
  if (left.negative() != right.negative()) {
    return right.negative() <=> left.negative();
  }
  return std::lexicographical_compare_three_way(left.words.rbegin(), left.words.rend(),
                                                right.words.rbegin(), right.words.rend());
}

}  // namespace colstash::detail
