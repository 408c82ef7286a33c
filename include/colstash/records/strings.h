// Text and bytes.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "colstash/column.h"
#include "colstash/records/codec.h"
#include "colstash/records/staging.h"

namespace colstash::detail {

/// Copies from kWidth up to twice that many bytes, as two moves that may overlap.
template <std::size_t kWidth>
void copy_both_ends(std::byte* target, const std::byte* source, std::size_t size) {
  std::array<std::byte, kWidth> head;
  std::array<std::byte, kWidth> tail;
  std::memcpy(head.data(), source, kWidth);
  std::memcpy(tail.data(), source + size - kWidth, kWidth);
  std::memcpy(target, head.data(), kWidth);
  std::memcpy(target + size - kWidth, tail.data(), kWidth);
}

/// A memcpy that makes no call for the short strings that most fields hold.
[[gnu::always_inline]] inline void copy_bytes(std::byte* target, const std::byte* source,
                                              std::size_t size) {
  if (size >= 8 && size <= 16) [[likely]] {
    copy_both_ends<8>(target, source, size);
  } else if (size > 16) {
    std::memcpy(target, source, size);
  } else if (size >= 4) {
    copy_both_ends<4>(target, source, size);
  } else if (size >= 2) {
    copy_both_ends<2>(target, source, size);
  } else if (size == 1) {
    *target = *source;
  }
}

/// The longest string that the standard libraries keep inside the object.
inline constexpr std::size_t kShortString = 15;

/// Whether every std::string has storage for that many bytes and one more. A short one can then be
/// copied whole, with no branch that has to guess its size.
#if defined(_GLIBCXX_USE_CXX11_ABI) && _GLIBCXX_USE_CXX11_ABI
inline constexpr bool kStringsHaveRoom = true;
#else
inline constexpr bool kStringsHaveRoom = false;
#endif

/// May write up to kShortString + 1 bytes.
inline void copy_short_string(std::byte* target, const std::string& value) {
  if constexpr (kStringsHaveRoom) {
    std::memcpy(target, value.data(), kShortString + 1);
  } else {
    copy_bytes(target, reinterpret_cast<const std::byte*>(value.data()), value.size());
  }
}

/// std::string::assign, with no call if both strings are short. Unless the source is empty,
/// Buffer::kPadding readable bytes follow it.
[[gnu::always_inline]] inline void assign_string(std::string& value, const char* source,
                                                 std::size_t size) {
  if (kStringsHaveRoom && size != 0 && size <= kShortString && value.capacity() == kShortString) {
    std::destroy_at(&value);
    std::construct_at(&value, source, kShortString)->erase(size);
  } else {
    value.assign(source, size);
  }
}

template <class T, Type kType>
struct BytesCodec : CodecBase {
  static Field describe() { return plain_field(kType); }

  [[gnu::always_inline]] static void write(Column& column, const T& value) {
    const auto* source = reinterpret_cast<const std::byte*>(value.data());
    const std::size_t size = value.size();
    Buffer& bytes = buffers_of(column).values;
    append_offset(column, bytes.size(), size);
    copy_bytes(bytes.extend(size), source, size);
  }

  // With another allocator, the bytes may be in an arena that the next record reuses.
  static constexpr bool flat() { return std::same_as<T, std::string>; }
  static bool is_short(const T& value) { return value.size() <= kShortString; }

  template <class Record, class Get>
  static void write_short(Column& column, std::span<const Record> records, Get get) {
    Buffer& bytes = buffers_of(column).values;
    std::size_t end = bytes.size();
    const std::size_t most = records.size() * kShortString;
    std::uint32_t* ends = extend_offsets(column, records.size(), end, most);
    bytes.reserve(end + most);
    std::byte* const text = bytes.data();
#pragma GCC unroll 4
    for (const Record& record : records) {
      const T& value = get(record);
      const std::size_t size = value.size();
      copy_short_string(text + end, value);
      end += size;
      *ends++ = static_cast<std::uint32_t>(end);
    }
    bytes.resize(end);
  }

  struct Reader {
    const std::byte* bytes = nullptr;
    const std::uint32_t* offsets = nullptr;

    void bind(const Column& column) {
      bytes = column.data();
      offsets = column.offsets().data();
    }

    [[gnu::always_inline]] void read(std::size_t row, T& value) const {
      const std::byte* source = bytes + offsets[row];
      const std::size_t size = offsets[row + 1] - offsets[row];
      if constexpr (std::same_as<T, std::string_view>) {
        value = {reinterpret_cast<const char*>(source), size};
      } else if (value.size() == size) {
        copy_bytes(reinterpret_cast<std::byte*>(value.data()), source, size);
      } else if constexpr (std::same_as<T, std::string>) {
        assign_string(value, reinterpret_cast<const char*>(source), size);
      } else {
        value.resize(size);
        copy_bytes(reinterpret_cast<std::byte*>(value.data()), source, size);
      }
    }
  };
};

template <class Char, class Traits, class Allocator>
  requires(sizeof(Char) == 1)
struct StandardCodec<std::basic_string<Char, Traits, Allocator>>
    : BytesCodec<std::basic_string<Char, Traits, Allocator>, Type::string> {};

/// When read, it points into the batch.
template <>
struct StandardCodec<std::string_view> : BytesCodec<std::string_view, Type::string> {};

template <class Allocator>
struct StandardCodec<std::vector<std::byte, Allocator>>
    : BytesCodec<std::vector<std::byte, Allocator>, Type::binary> {};

/// Whether a container is stored by one of the codecs above, rather than as a list.
template <class T>
inline constexpr bool kIsBytes = false;
template <class Char, class Traits, class Allocator>
inline constexpr bool kIsBytes<std::basic_string<Char, Traits, Allocator>> = sizeof(Char) == 1;
template <class Allocator>
inline constexpr bool kIsBytes<std::vector<std::byte, Allocator>> = true;

}  // namespace colstash::detail
