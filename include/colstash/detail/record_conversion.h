// Which records may stand in for those of the type that a dataset or a stage names.
#pragma once

#include <concepts>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

namespace colstash::detail {

template <class T>
concept Text = std::same_as<T, std::string> || std::same_as<T, std::string_view>;

template <class From, class To>
concept Widens =
    std::is_arithmetic_v<From> && std::is_arithmetic_v<To> && requires(From value) { To{value}; };

/// Whether every From converts to a To with nothing lost.
template <class From, class To>
inline constexpr bool kConvertsExactly =
    std::same_as<From, To> || Widens<From, To> ||
    (Text<To> && (Text<From> || std::same_as<From, const char*>));
template <class From, class Value>
inline constexpr bool kConvertsExactly<From, std::optional<Value>> =
    std::same_as<From, std::optional<Value>> || std::same_as<From, Value>;
template <class From, class... Alternatives>
inline constexpr bool kConvertsExactly<From, std::variant<Alternatives...>> =
    std::same_as<From, std::variant<Alternatives...>> || (std::same_as<From, Alternatives> || ...);

template <class T, class Range>
struct NamedRecord {
  using Given = std::ranges::range_value_t<Range>;
  using Type = std::conditional_t<std::is_void_v<T>, Given, T>;
  static_assert(kConvertsExactly<Given, Type>,
                "colstash converts records only where nothing can be lost: have the range hold the "
                "type that was named");
};

/// T if it was given, and otherwise the records of the range.
template <class T, class Range>
using RecordOf = typename NamedRecord<T, Range>::Type;

}  // namespace colstash::detail
