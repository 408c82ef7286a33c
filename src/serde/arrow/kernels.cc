#include "serde/arrow/kernels.h"

#include <algorithm>
#include <cstring>

namespace colstash::detail {
namespace {

constexpr std::uint64_t kEachByte = 0x0101010101010101;
constexpr std::uint64_t kLowSevenBits = 0x7f * kEachByte;

/// Eight bytes, each made 1 unless it is 0.
std::uint64_t to_flags(std::uint64_t bytes) {
  return ((((bytes & kLowSevenBits) + kLowSevenBits) | bytes) >> 7) & kEachByte;
}

/// Bit n of `bits` as byte n of the result.
std::uint64_t spread_bits(std::byte bits) {
  return to_flags((std::to_integer<std::uint64_t>(bits) * kEachByte) & 0x8040201008040201);
}

std::uint8_t bit_at(const std::byte* bits, std::size_t index) {
  return std::to_integer<std::uint8_t>(bits[index / 8] >> (index % 8)) & 1U;
}

/// Writes eight bytes as the bits of one, and returns how many are set.
std::size_t gather_bits(std::uint64_t bytes, std::byte& out) {
  const std::uint64_t flags = to_flags(bytes);
  out = static_cast<std::byte>((flags * 0x0102040810204080) >> 56);
  return (flags * kEachByte) >> 56;
}

template <class Index>
std::uint64_t copy_indices_as(const std::byte* indices, const std::uint8_t* valid,
                              std::size_t count, std::byte* out) {
  Index largest = 0;
  const auto put = [&largest, out](std::size_t row, Index index) {
    largest = std::max(largest, index);
    store(out + row * sizeof(Index), index);
  };
  if (valid == nullptr) {
    for (std::size_t row = 0; row < count; ++row) {
      put(row, load_at<Index>(indices, row));
    }
  } else {
    for (std::size_t row = 0; row < count; ++row) {
      const auto index = load_at<Index>(indices, row);
      put(row, valid[row] != 0 ? index : Index{0});
    }
  }
  return largest;
}

}  // namespace

void unpack_bitmap(const std::byte* bits, std::size_t first, std::size_t count, std::uint8_t* out) {
  std::size_t done = 0;
  for (; done < count && (first + done) % 8 != 0; ++done) {
    out[done] = bit_at(bits, first + done);
  }
  for (; done + 8 <= count; done += 8) {
    store(out + done, spread_bits(bits[(first + done) / 8]));
  }
  for (; done < count; ++done) {
    out[done] = bit_at(bits, first + done);
  }
}

std::size_t pack_bitmap(const std::uint8_t* bytes, std::size_t count, std::byte* out) {
  std::size_t set = 0;
  const std::size_t whole = count / 8;
  for (std::size_t index = 0; index < whole; ++index) {
    set += gather_bits(load<std::uint64_t>(bytes + index * 8), out[index]);
  }
  if (count % 8 != 0) {
    std::uint64_t tail = 0;
    std::memcpy(&tail, bytes + whole * 8, count % 8);
    set += gather_bits(tail, out[whole]);
  }
  return set;
}

std::uint64_t copy_indices(const std::byte* indices, std::size_t width, const std::uint8_t* valid,
                           std::size_t count, std::byte* out) {
  switch (width) {
    case 1:
      return copy_indices_as<std::uint8_t>(indices, valid, count, out);
    case 2:
      return copy_indices_as<std::uint16_t>(indices, valid, count, out);
    case 4:
      return copy_indices_as<std::uint32_t>(indices, valid, count, out);
    default:
      return copy_indices_as<std::uint64_t>(indices, valid, count, out);
  }
}

}  // namespace colstash::detail
