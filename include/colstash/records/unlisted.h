// Finding, at compile time, whether a record may have members that its declaration leaves out.
#pragma once

#include <cstddef>
#include <type_traits>

#include "colstash/records/declare.h"

namespace colstash::detail {

/// Stands for the initialiser of one member, of whatever type.
template <auto kMember>
struct AnyValue {
  template <class T>
  operator T() const {  // NOLINT(google-explicit-constructor): converting is all that it does
    __builtin_unreachable();
  }
};

template <class Value, class Owner>
constexpr std::size_t bytes_of_member(Value Owner::* /*member*/) {
  return std::is_empty_v<Value> ? 0 : sizeof(Value);
}

template <class T, class Value, class Owner>
constexpr bool is_own_member(Value Owner::* /*member*/) {
  return std::is_same_v<Owner, T>;
}

/// Whether an aggregate takes as many initialisers as there are `kMembers`, and no more.
template <class T, auto... kMembers>
constexpr bool takes_exactly() {
  constexpr bool kTakesAll = requires { T{AnyValue<kMembers>()...}; };
  constexpr bool kTakesValueAfter = requires { T{AnyValue<kMembers>()..., AnyValue<0>()}; };
  constexpr bool kTakesBracesAfter = requires { T{AnyValue<kMembers>()..., {}}; };
  return kTakesAll && !kTakesValueAfter && !kTakesBracesAfter;
}

/// True only if that is certain: the listed members fill T, or it is an aggregate of them alone.
template <class T, auto... kMembers>
constexpr bool lists_every_member(Declaration<T, kMembers...> /*declaration*/) {
  if constexpr (std::is_empty_v<T> || (bytes_of_member(kMembers) + ... + 0) == sizeof(T)) {
    return true;
  } else if constexpr (std::is_aggregate_v<T> && (is_own_member<T>(kMembers) && ...)) {
    return takes_exactly<T, kMembers...>();
  } else {
    return false;
  }
}

}  // namespace colstash::detail
