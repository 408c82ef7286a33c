// Encodings see a number of up to 8 bytes as a lane: its bits, as an unsigned integer that wraps.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "serde/encodings/bytes.h"
#include "serde/encodings/numbers.h"

namespace colstash::detail::numbers {

/// Holds the sum of any stream of lanes.
using LaneSum = __uint128_t;

/// The lowest and highest of some lanes, in the order of their type.
struct Extent {
  std::uint64_t low;
  std::uint64_t high;
};

/// The lanes from `start` up to `start + span`, which may wrap past zero.
struct LaneInterval {
  std::uint64_t start;
  std::uint64_t span;
};

/// Calls `visit` with a zero of the unsigned type that is `width` bytes wide.
template <class Visit>
decltype(auto) with_lane(std::size_t width, Visit&& visit) {
  switch (width) {
    case 1:
      return visit(std::uint8_t{});
    case 2:
      return visit(std::uint16_t{});
    case 4:
      return visit(std::uint32_t{});
    default:
      return visit(std::uint64_t{});
  }
}

constexpr bool is_floating(NumberType type) {
  return type.kind == NumberType::Kind::floating;
}
constexpr bool fits_lane(NumberType type) {
  return type.width <= sizeof(std::uint64_t);
}
constexpr bool is_integer_lane(NumberType type) {
  return fits_lane(type) && !is_floating(type);
}

constexpr NumberType unsigned_type(std::size_t width) {
  return {NumberType::Kind::unsigned_integer, static_cast<std::uint8_t>(width)};
}
constexpr NumberType signed_type(std::size_t width) {
  return {NumberType::Kind::signed_integer, static_cast<std::uint8_t>(width)};
}

constexpr std::uint64_t lane_mask(std::size_t width) {
  return ~std::uint64_t{0} >> (64 - 8 * width);
}
constexpr std::uint64_t sign_bit(std::size_t width) {
  return std::uint64_t{1} << (8 * width - 1);
}

/// Lanes compare as their type does once this is xored in. Floats order as signed bit patterns.
constexpr std::uint64_t order_flip(NumberType type) {
  return type.kind == NumberType::Kind::unsigned_integer ? 0 : sign_bit(type.width);
}

constexpr std::uint64_t sign_extend(std::uint64_t lane, std::size_t width) {
  return ((lane & lane_mask(width)) ^ sign_bit(width)) - sign_bit(width);
}

constexpr unsigned bits_for(std::uint64_t value) {
  return static_cast<unsigned>(std::bit_width(value));
}

constexpr std::uint64_t low_bits(unsigned bits) {
  return bits == 0 ? 0 : ~std::uint64_t{0} >> (64 - bits);
}

/// The narrowest lane that holds `value`, in bytes.
constexpr std::size_t width_for(std::uint64_t value) {
  return std::bit_ceil((bits_for(value) + 7) / 8);
}

/// How far the highest lane lies above the lowest.
constexpr std::uint64_t spread(Extent extent, std::size_t width) {
  return (extent.high - extent.low) & lane_mask(width);
}

inline const std::byte* advance(const void* values, std::size_t count, std::size_t width) {
  return static_cast<const std::byte*>(values) + count * width;
}
inline std::byte* advance(void* values, std::size_t count, std::size_t width) {
  return static_cast<std::byte*>(values) + count * width;
}

inline std::uint64_t lane_at(const void* values, std::size_t index, std::size_t width) {
  return with_lane(width, [&]<class Lane>(Lane) -> std::uint64_t {
    return load<Lane>(advance(values, index, sizeof(Lane)));
  });
}

inline void set_lane(void* values, std::size_t index, std::size_t width, std::uint64_t lane) {
  with_lane(width, [&]<class Lane>(Lane) {
    store(advance(values, index, sizeof(Lane)), static_cast<Lane>(lane));
  });
}

/// Stores a lane in as few bytes as its magnitude needs, taking it to be signed.
inline void write_lane(Buffer& out, std::uint64_t lane, std::size_t width) {
  const std::uint64_t extended = sign_extend(lane, width);
  write_varint(out, (extended << 1) ^ (0 - (extended >> 63)));
}

inline std::uint64_t read_lane(ByteReader& reader, std::size_t width) {
  const std::uint64_t zigzag = reader.varint();
  return ((zigzag >> 1) ^ (0 - (zigzag & 1))) & lane_mask(width);
}

/// Reads a number that must not exceed `most`.
inline std::size_t read_count(ByteReader& reader, std::size_t most) {
  const std::uint64_t count = reader.varint();
  require_sound(count <= most, "a stream of numbers holds a count that is too large");
  return count;
}

/// The bits of +infinity in a float of `width` bytes.
constexpr std::uint64_t infinity_bits(std::size_t width) {
  if (width == 2) {
    return 0x7C00;
  }
  return width == 4 ? 0x7F80'0000 : 0x7FF0'0000'0000'0000;
}

/// A bit for each of eight bytes that are 0 or 1.
constexpr unsigned bits_of_flags(std::uint64_t flags) {
  return static_cast<unsigned>(flags * 0x0102'0408'1020'4080 >> 56);
}

/// Writes the flags as bits, lowest first, in whole bytes.
inline void pack_flags(const std::uint8_t* flags, std::size_t count, std::uint8_t* bits) {
#pragma GCC unroll 4
  for (; count >= 8; count -= 8, flags += 8) {
    *bits++ = static_cast<std::uint8_t>(bits_of_flags(load<std::uint64_t>(flags)));
  }
  if (count != 0) {
    std::uint64_t rest = 0;
    std::memcpy(&rest, flags, count);
    *bits = static_cast<std::uint8_t>(bits_of_flags(rest));
  }
}

}  // namespace colstash::detail::numbers
