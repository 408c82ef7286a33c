// Growable bytes that are charged to a reservation.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <utility>

#include "colstash/export.h"

namespace colstash::detail {

class Reservation;

/// Owns 64-byte-aligned memory that is never initialised. Growing throws what
/// Reservation::allocate throws, and leaves the buffer as it was.
class COLSTASH_API Buffer {
 public:
  /// Bytes past the capacity that may be read or overwritten, so that kernels need no tail loop.
  static constexpr std::size_t kPadding = 64;

  /// With no reservation the memory is not charged: it is meant for a consumer to own.
  explicit Buffer(Reservation* reservation = nullptr) noexcept : reservation_(reservation) {}
  Buffer(Buffer&& other) noexcept : reservation_(other.reservation_) { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() { reset(); }

  /// Null until something is reserved.
  template <class T = std::byte>
  T* data() noexcept {
    return reinterpret_cast<T*>(begin_);
  }
  template <class T = std::byte>
  const T* data() const noexcept {
    return reinterpret_cast<const T*>(begin_);
  }
  template <class T = std::byte>
  std::span<const T> view() const noexcept {
    return {data<T>(), size() / sizeof(T)};
  }

  /// In bytes, as are capacity(), reserve() and resize().
  std::size_t size() const noexcept { return static_cast<std::size_t>(end_ - begin_); }
  std::size_t capacity() const noexcept { return static_cast<std::size_t>(limit_ - begin_); }
  bool empty() const noexcept { return end_ == begin_; }
  Reservation* reservation() const noexcept { return reservation_; }

  /// Grows geometrically, but an empty buffer to just what is asked. data() is then not null.
  void reserve(std::size_t bytes) {
    if (bytes > capacity() || begin_ == nullptr) {
      grow(bytes);
    }
  }
  void resize(std::size_t bytes) {
    reserve(bytes);
    end_ = begin_ + bytes;
  }
  void clear() noexcept { end_ = begin_; }
  /// Frees the memory.
  void reset() noexcept;

  /// Adds room for `count` values at the end, and returns it.
  template <class T = std::byte>
  T* extend(std::size_t count) {
    const std::size_t bytes = count * sizeof(T);
    if (bytes >= static_cast<std::size_t>(limit_ - end_)) [[unlikely]] {
      reserve(size() + bytes);
    }
    return reinterpret_cast<T*>(std::exchange(end_, end_ + bytes));
  }
  /// Discards the contents and returns room for `count` values.
  template <class T = std::byte>
  T* renew(std::size_t count) {
    clear();
    return extend<T>(count);
  }
  template <class T>
  void push(const T& value) {
    std::memcpy(extend(sizeof(T)), &value, sizeof(T));
  }
  void append(const void* source, std::size_t bytes) {
    if (bytes != 0) {
      std::memcpy(extend(bytes), source, bytes);
    }
  }

  void swap(Buffer& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
    std::swap(reservation_, other.reservation_);
  }

 private:
  void grow(std::size_t bytes);

  std::byte* begin_ = nullptr;
  std::byte* end_ = nullptr;
  std::byte* limit_ = nullptr;
  Reservation* reservation_;
};

}  // namespace colstash::detail
