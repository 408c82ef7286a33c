// Integers, characters, floats, booleans and enums.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>

#include "colstash/column.h"
#include "colstash/records/codec.h"

namespace colstash::detail {

/// A type whose values are stored as they lie in memory.
template <class T>
concept PlainNumber =
    !std::same_as<T, bool> && !Adapted<T> &&
    ((std::integral<T> && sizeof(T) <= 8) || std::same_as<T, float> || std::same_as<T, double>);

/// Goes by size and sign, not by spelling. The signs of char and wchar_t vary, so they are fixed.
template <PlainNumber T>
constexpr Type number_type() {
  if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? Type::float32 : Type::float64;
  } else {
    constexpr bool kSigned =
        std::same_as<T, char> || (std::is_signed_v<T> && !std::same_as<T, wchar_t>);
    constexpr Type kNarrowest = kSigned ? Type::int8 : Type::uint8;
    return static_cast<Type>(static_cast<int>(kNarrowest) + std::countr_zero(sizeof(T)));
  }
}

/// Stores a T as a Stored, where a cast converts between the two.
template <class T, class Stored, Type kType>
struct FixedCodec : CodecBase {
  static Field describe() { return plain_field(kType); }

  static void write(Column& column, T value) {
    buffers_of(column).values.push(static_cast<Stored>(value));
  }

  static constexpr bool flat() { return true; }
  static bool is_short(T /*value*/) { return true; }

  template <class Record, class Get>
  static void write_short(Column& column, std::span<const Record> records, Get get) {
    std::byte* out = buffers_of(column).values.extend(records.size() * sizeof(Stored));
#pragma GCC unroll 4
    for (const Record& record : records) {
      const auto stored = static_cast<Stored>(get(record));
      std::memcpy(out, &stored, sizeof(Stored));
      out += sizeof(Stored);
      asm("");  // GCC would gather values into vectors through memory, which is far slower
    }
  }

  struct Reader {
    const std::byte* values = nullptr;

    void bind(const Column& column) { values = column.data(); }
    void read(std::size_t row, T& value) const {
      Stored stored;
      std::memcpy(&stored, values + (row * sizeof(Stored)), sizeof(Stored));
      value = static_cast<T>(stored);
    }
  };
};

template <PlainNumber T>
struct StandardCodec<T> : FixedCodec<T, T, number_type<T>()> {};

template <>
struct StandardCodec<bool> : FixedCodec<bool, std::uint8_t, Type::boolean> {};

template <class T>
using EnumNumber = std::conditional_t<std::same_as<std::underlying_type_t<T>, bool>, std::uint8_t,
                                      std::underlying_type_t<T>>;

template <class T>
  requires std::is_enum_v<T>
struct StandardCodec<T> : FixedCodec<T, EnumNumber<T>, number_type<EnumNumber<T>>()> {
  static std::string name() { return unqualified_name(typeid(T)); }
};

}  // namespace colstash::detail
