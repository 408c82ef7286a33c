// Values that may be absent: std::optional, and smart pointers to a class with no virtual methods.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "colstash/records/codec.h"
#include "colstash/records/staging.h"

namespace colstash::detail {

template <class T>
inline constexpr bool kIsSharedPointer = false;
template <class T>
inline constexpr bool kIsSharedPointer<std::shared_ptr<T>> = true;
template <class T>
inline constexpr bool kIsUniquePointer = false;
template <class T>
inline constexpr bool kIsUniquePointer<std::unique_ptr<T>> = !std::is_array_v<T>;

/// An owner of one object. A pointer to an array does not know the array's size.
template <class T>
concept SmartPointer =
    kIsUniquePointer<T> || (kIsSharedPointer<T> && requires(const T& pointer) { *pointer; });

/// Stores a Holder of at most one Value as a nullable column.
template <class Holder, class Value>
struct NullableCodec : CodecBase {
  using Parts = TypeList<Value>;

  static constexpr bool leaves_validity() { return false; }
  /// A union has no validity, and a nullable Value uses its own: those go inside a record.
  static constexpr bool wrapped() { return !Codec<Value>::leaves_validity(); }

  static Field describe() { return nullable_field(Codec<Value>::describe(), wrapped()); }

  static void write(Column& column, const Holder& holder) {
    if (!holder) {
      append_null(column);
      return;
    }
    if (column.layout() == Layout::record) {
      begin_valid_record(column);
    }
    Codec<Value>::write(wrapped() ? column.child(0) : column, *holder);
  }

  struct Reader {
    const std::uint8_t* validity = nullptr;
    ReaderOf<Value> values;

    void bind(const Column& column) {
      validity = column.validity().empty() ? nullptr : column.validity().data();
      values.bind(wrapped() ? column.child(0) : column);
    }

    void read(std::size_t row, Holder& holder) {
      if (validity != nullptr && validity[row] == 0) {
        holder.reset();
      } else if constexpr (kIsSharedPointer<Holder>) {
        // Never reused: the caller may have kept a copy of the pointer.
        holder = std::make_shared<Value>(make_value<Value>(values, row));
      } else if constexpr (kIsUniquePointer<Holder>) {
        holder = std::make_unique<Value>(make_value<Value>(values, row));
      } else if (holder) {
        values.read(row, *holder);
      } else {
        holder.emplace(make_value<Value>(values, row));
      }
    }
  };
};

template <class T>
struct StandardCodec<std::optional<T>> : NullableCodec<std::optional<T>, T> {};

template <SmartPointer T>
  requires(!std::is_polymorphic_v<typename T::element_type>)
struct StandardCodec<T> : NullableCodec<T, std::remove_const_t<typename T::element_type>> {};

}  // namespace colstash::detail
