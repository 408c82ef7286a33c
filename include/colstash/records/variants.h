// std::variant, as a union whose alternatives are named for their types.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "colstash/records/codec.h"
#include "colstash/records/staging.h"

namespace colstash::detail {

template <>
struct StandardCodec<std::monostate> : CodecBase {
  static constexpr bool leaves_validity() { return false; }
  static Field describe() { return plain_field(Type::null); }
  static void write(Column& /*column*/, std::monostate /*value*/) {}

  struct Reader {
    void bind(const Column& /*column*/) {}
    void read(std::size_t /*row*/, std::monostate& /*value*/) {}
  };
};

/// Which child each row of a union is in, and where.
struct UnionRows {
  const std::uint8_t* tags = nullptr;
  const std::uint32_t* positions = nullptr;

  void bind_rows(const Column& column) {
    tags = reinterpret_cast<const std::uint8_t*>(column.data());
    positions = column.offsets().data();
  }
};

template <class... Types>
struct StandardCodec<std::variant<Types...>> : CodecBase {
  using Variant = std::variant<Types...>;
  using Parts = TypeList<Types...>;
  template <std::size_t kIndex>
  using At = std::variant_alternative_t<kIndex, Variant>;

  static constexpr bool leaves_validity() { return false; }

  static Field describe() {
    // Numbers that are stored alike, as long and long long may be, count as one kind.
    const std::array<VariantAlternative, sizeof...(Types)> alternatives{VariantAlternative{
        alternative_name<Types>(), &Codec<Types>::describe,
        &typeid(std::conditional_t<std::is_arithmetic_v<Types>, int, Types>)}...};
    return union_field(alternatives);
  }

  /// Calls `action` with `index` as a constant.
  template <std::size_t kIndex = 0, class Action>
  static decltype(auto) with_index(std::size_t index, const Action& action) {
    if constexpr (kIndex + 1 < sizeof...(Types)) {
      if (index != kIndex) {
        return with_index<kIndex + 1>(index, action);
      }
    }
    return action(std::integral_constant<std::size_t, kIndex>());
  }

  static void write(Column& column, const Variant& value) {
    if (value.valueless_by_exception()) {
      refuse_to_write(column, "the variant is valueless");
    }
    with_index(value.index(), [&](auto index) {
      Codec<At<index()>>::write(begin_alternative(column, index()), std::get<index()>(value));
    });
  }

  struct Reader : UnionRows {
    std::tuple<ReaderOf<Types>...> readers;

    void bind(const Column& column) {
      bind_rows(column);
      std::size_t index = 0;
      std::apply([&](auto&... reader) { (reader.bind(column.child(index++)), ...); }, readers);
    }

    void read(std::size_t row, Variant& value) {
      with_index(tags[row], [&, this](auto index) {
        auto& reader = std::get<index()>(readers);
        auto* held = std::get_if<index()>(&value);
        if (Codec<At<index()>>::reusable() && held != nullptr) {
          reader.read(positions[row], *held);
        } else if constexpr (std::is_default_constructible_v<At<index()>>) {
          reader.read(positions[row], value.template emplace<index()>());
        } else {
          value.template emplace<index()>(make_value<At<index()>>(reader, positions[row]));
        }
      });
    }

    Variant make(std::size_t row) {
      return with_index(tags[row], [&, this](auto index) {
        return Variant(std::in_place_index<index()>,
                       make_value<At<index()>>(std::get<index()>(readers), positions[row]));
      });
    }
  };
};

}  // namespace colstash::detail
