// What moves one C++ type to and from a column. Each family of types has a header of its own.
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include "colstash/column.h"
#include "colstash/records/declare.h"
#include "colstash/records/fields.h"

namespace colstash::detail {

template <class... Types>
struct TypeList {};

/// The base of every codec. A codec of T adds:
///
///     static Field describe();                       // with no name
///     static void write(Column&, const T&);          // adds one row
///     struct Reader {
///       void bind(const Column&);                    // for each batch
///       void read(std::size_t row, T& value);        // overwrites, reusing the value's memory
///       T make(std::size_t row);                     // only where `T{}` may not exist
///     };
struct CodecBase {
  /// The types stored inside this one, which must be storable too.
  using Parts = TypeList<>;

  /// Whether the column leaves its validity free, for an enclosing optional to use.
  static constexpr bool leaves_validity() { return true; }
  /// Whether read() leaves nothing of the value that was there. If not, whatever holds the value
  /// gives each row a new one, or a member that is not stored would pass from row to row.
  static constexpr bool reusable() { return true; }
  /// Whether a value is only numbers and strings that it owns, one for each column. Its codec adds:
  ///
  ///     static bool is_short(const T&);  // whether all of its strings are
  ///     // Adds a row for each get(record), which must be short.
  ///     static void write_short(Column&, std::span<const Record>, Get get);
  static constexpr bool flat() { return false; }
};

/// Specialised for the language's and the standard library's types.
template <class T>
struct StandardCodec {};
template <class T>
struct DeclaredCodec;
template <class T>
struct AdaptedCodec;

template <class T>
using Codec =
    std::conditional_t<Adapted<T>, AdaptedCodec<T>,
                       std::conditional_t<Declared<T>, DeclaredCodec<T>, StandardCodec<T>>>;

template <class T>
using ReaderOf = typename Codec<T>::Reader;

/// A new T, read from `row`.
template <class T, class Reader>
T make_value(Reader& reader, std::size_t row) {
  if constexpr (requires { reader.make(row); }) {
    return reader.make(row);
  } else {
    T value = T();
    reader.read(row, value);
    return value;
  }
}

/// What T is called among the alternatives of a union. Where its codec has a name(), that is known
/// without describing T.
template <class T>
std::string alternative_name() {
  if constexpr (requires { Codec<T>::name(); }) {
    return std::string(Codec<T>::name());
  } else {
    return name_by_type(Codec<T>::describe());
  }
}

/// Stores T as whatever StoredAs<T> turns it into.
template <class T>
struct AdaptedCodec : CodecBase {
  using Stored = std::remove_cvref_t<decltype(StoredAs<T>::save(std::declval<const T&>()))>;
  using Parts = TypeList<Stored>;

  static constexpr bool kNamed = requires { StoredAs<T>::name; };

  static constexpr bool leaves_validity() { return Codec<Stored>::leaves_validity(); }

  static std::string name() {
    if constexpr (kNamed) {
      return std::string(StoredAs<T>::name);
    } else {
      return alternative_name<Stored>();
    }
  }

  static Field describe() {
    Field field = Codec<Stored>::describe();
    if (kNamed && field.type == Type::record) {
      field.record_name = name();
    }
    return field;
  }

  static void write(Column& column, const T& value) {
    Codec<Stored>::write(column, StoredAs<T>::save(value));
  }

  struct Reader {
    ReaderOf<Stored> stored;

    void bind(const Column& column) { stored.bind(column); }
    void read(std::size_t row, T& value)
      requires std::is_move_assignable_v<T>
    {
      value = make(row);
    }
    T make(std::size_t row) { return StoredAs<T>::load(make_value<Stored>(stored, row)); }
  };
};

}  // namespace colstash::detail
