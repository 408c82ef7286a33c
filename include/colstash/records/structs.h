// Declared records, pairs and tuples.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <utility>

#include "colstash/export.h"
#include "colstash/records/codec.h"
#include "colstash/records/unlisted.h"

namespace colstash::detail {

/// Throws ErrorCode::type_mismatch: an object of class `actual` was passed as its base.
[[noreturn, gnu::cold]] COLSTASH_API void refuse_to_slice(const std::type_info& actual,
                                                          const std::type_info& base);

/// Reaches a data member.
template <auto kPointer>
struct DataMember {
  template <class Value, class Owner>
  static std::type_identity<Value> value_of(Value Owner::*);
  using Value = typename decltype(value_of(kPointer))::type;

  template <class T>
  static auto& of(T& record) {
    return record.*kPointer;
  }
};

/// Reaches an element of a pair or tuple.
template <class Tuple, std::size_t kIndex>
struct TupleElement {
  using Value = std::tuple_element_t<kIndex, Tuple>;

  template <class T>
  static auto& of(T& tuple) {
    return std::get<kIndex>(tuple);
  }
};

/// One base class for each field costs far less to compile than a std::tuple of readers.
template <class Part>
struct PartReader {
  ReaderOf<std::remove_const_t<typename Part::Value>> reader;
};

/// Stores a T as a record with a field for each Part, which is a DataMember or a TupleElement.
template <class T, class... Part>
struct StructCodec : CodecBase {
  template <class Of>
  using Value = std::remove_const_t<typename Of::Value>;
  using Parts = TypeList<typename Part::Value...>;

  static constexpr bool can_construct() {
    return std::is_default_constructible_v<T> || requires { T{std::declval<Value<Part>>()...}; };
  }

  static constexpr bool reusable() { return (Codec<Value<Part>>::reusable() && ...); }

  static Field describe_as(std::string_view record_name, std::string_view names) {
    return record_field(record_name, names, {Codec<Value<Part>>::describe()...});
  }

  static void write([[maybe_unused]] Column& column, [[maybe_unused]] const T& record) {
    if constexpr (std::is_polymorphic_v<T>) {
      if (typeid(record) != typeid(T)) {
        refuse_to_slice(typeid(record), typeid(T));
      }
    }
    if constexpr (sizeof...(Part) != 0) {
      Column* child = &column.child(0);
      (Codec<Value<Part>>::write(*child++, Part::of(record)), ...);
    }
  }

  static constexpr bool flat() {
    return sizeof...(Part) != 0 && !std::is_polymorphic_v<T> && (Codec<Value<Part>>::flat() && ...);
  }
  static bool is_short([[maybe_unused]] const T& record) {
    return (Codec<Value<Part>>::is_short(Part::of(record)) && ...);
  }

  template <class Record, class Get>
  static void write_short(Column& column, std::span<const Record> records, Get get) {
    Column* child = &column.child(0);
    (write_field<Part>(*child++, records, get), ...);
  }

  template <class Of, class Record, class Get>
  static void write_field(Column& column, std::span<const Record> records, Get get) {
    Codec<Value<Of>>::write_short(
        column, records, [get](const Record& record) -> auto& { return Of::of(get(record)); });
  }

  struct Reader : PartReader<Part>... {
    static constexpr bool kAssignable = (!std::is_const_v<typename Part::Value> && ...);

    void bind([[maybe_unused]] const Column& column) {
      [[maybe_unused]] std::size_t index = 0;
      (PartReader<Part>::reader.bind(column.child(index++)), ...);
    }

    [[gnu::always_inline]] void read([[maybe_unused]] std::size_t row, [[maybe_unused]] T& record)
      requires kAssignable
    {
      (PartReader<Part>::reader.read(row, Part::of(record)), ...);
    }

    T make(std::size_t row)
      requires(!kAssignable || !std::is_default_constructible_v<T>)
    {
      T record{make_value<Value<Part>>(PartReader<Part>::reader, row)...};
      if constexpr (Declared<T>) {
        // Its members need not have been listed in the order that its constructor takes them.
        read(row, record);
      }
      return record;
    }
  };
};

template <class T, auto... kMembers>
StructCodec<T, DataMember<kMembers>...> struct_codec(Declaration<T, kMembers...>);

template <class T, std::size_t... kIndex>
StructCodec<T, TupleElement<T, kIndex>...> struct_codec(Tag<T>, std::index_sequence<kIndex...>);

template <class T>
using TupleCodec =
    decltype(struct_codec(Tag<T>{}, std::make_index_sequence<std::tuple_size_v<T>>()));

template <class T>
using MembersCodec = decltype(struct_codec(declaration_of<T>()));

template <class T>
struct DeclaredCodec : MembersCodec<T> {
  static std::string_view name() { return declaration_of<T>().name; }
  static constexpr bool reusable() {
    return lists_every_member(declaration_of<T>()) && MembersCodec<T>::reusable();
  }
  // A member that is not stored may hold anything, such as a lock.
  static constexpr bool flat() {
    return lists_every_member(declaration_of<T>()) && MembersCodec<T>::flat();
  }
  static Field describe() {
    return DeclaredCodec::describe_as(name(), declaration_of<T>().member_names);
  }
};

template <class First, class Second>
struct StandardCodec<std::pair<First, Second>> : TupleCodec<std::pair<First, Second>> {
  static Field describe() { return StandardCodec::describe_as({}, "first,second"); }
};

template <class... Elements>
struct StandardCodec<std::tuple<Elements...>> : TupleCodec<std::tuple<Elements...>> {
  static Field describe() { return StandardCodec::describe_as({}, {}); }
};

}  // namespace colstash::detail
