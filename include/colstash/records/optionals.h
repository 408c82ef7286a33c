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
        return;
      }
      if constexpr (std::is_same_v<Holder, std::optional<Value>> ||
                    std::is_same_v<Holder, std::unique_ptr<Value>>) {
        // Not a shared pointer's value, of which the caller may have kept a copy.
        if (Codec<Value>::reusable() && holder) {
          values.read(row, *holder);
          return;
        }
      }
      if constexpr (std::is_default_constructible_v<Value>) {
        values.read(row, renew(holder));
      } else {
        renew(holder, make_value<Value>(values, row));
      }
    }
  };

 private:
  template <class... Arguments>
  static Value& renew(Holder& holder, Arguments&&... arguments) {
    if constexpr (SmartPointer<Holder>) {
      auto fresh = [&] {
        if constexpr (kIsSharedPointer<Holder>) {
          return std::make_shared<Value>(std::forward<Arguments>(arguments)...);
        } else {
          return std::make_unique<Value>(std::forward<Arguments>(arguments)...);
        }
      }();
      Value& value = *fresh;
      holder = std::move(fresh);
      return value;
    } else {
      return holder.emplace(std::forward<Arguments>(arguments)...);
    }
  }
};

template <class T>
struct StandardCodec<std::optional<T>> : NullableCodec<std::optional<T>, T> {};

template <SmartPointer T>
  requires(!std::is_polymorphic_v<typename T::element_type>)
struct StandardCodec<T> : NullableCodec<T, std::remove_const_t<typename T::element_type>> {};

}  // namespace colstash::detail
