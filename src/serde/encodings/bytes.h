// Reading and writing the little-endian primitives that the format is made of.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "colstash/detail/buffer.h"
#include "colstash/error.h"

namespace colstash::detail {

static_assert(std::endian::native == std::endian::little, "colstash needs a little-endian CPU");

using Bytes = std::span<const std::byte>;

/// Streams, columns and segments all begin at a multiple of this.
inline constexpr std::size_t kFormatAlignment = 8;

/// Throws ErrorCode::corrupt, saying `problem`, unless stored bytes are `sound`.
inline void require_sound(bool sound, const char* problem) {
  if (!sound) [[unlikely]] {
    fail(ErrorCode::corrupt, problem);
  }
}

template <class T>
T load(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

template <class T>
void store(void* bytes, const T& value) {
  std::memcpy(bytes, &value, sizeof(T));
}

/// A cursor that throws ErrorCode::corrupt rather than pass its end.
class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : start_(bytes.data()), rest_(bytes) {}

  Bytes take(std::uint64_t size) {
    require_sound(size <= rest_.size(), "a length points past the end of its data");
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }
  template <class T>
  T read() {
    return load<T>(take(sizeof(T)).data());
  }
  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      require_sound(shift < 64, "a variable-length integer is too long");
      const auto byte = read<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) {
        return value;
      }
    }
  }
  std::string_view text() {
    const Bytes bytes = take(varint());
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
  /// Skips what pad() wrote. The reader must have begun at an aligned place.
  void align() { take(static_cast<std::size_t>(start_ - rest_.data()) % kFormatAlignment); }

  Bytes rest() const { return rest_; }

 private:
  const std::byte* start_;
  Bytes rest_;
};

inline void write_varint(Buffer& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) {
    out.push(static_cast<std::uint8_t>(value | 0x80));
  }
  out.push(static_cast<std::uint8_t>(value));
}

inline void write_text(Buffer& out, std::string_view text) {
  write_varint(out, text.size());
  out.append(text.data(), text.size());
}

/// Adds zeros up to the next multiple of kFormatAlignment.
inline void pad(Buffer& out) {
  const std::size_t missing = (0 - out.size()) % kFormatAlignment;
  std::memset(out.extend(missing), 0, missing);
}

}  // namespace colstash::detail
