// What the encoder and the filters need to know about each type.
#pragma once

#include <string_view>

#include "colstash/schema.h"
#include "serde/encodings/numbers.h"

namespace colstash::detail {

/// What a type's values mean, which decides what they compare with.
enum class Meaning {
  none,
  boolean,
  integer,
  floating,
  decimal,
  instant,
  time_of_day,
  duration,
  bytes
};

inline constexpr Type kLastType = Type::dictionary;

std::string_view type_name(Type type);
Meaning meaning_of(Type type);

/// How the values of a fixed layout, a dictionary's indices or a union's tags are encoded.
NumberType number_type(const Field& field);

/// The field itself or, for a dictionary, that of its entries.
const Field& value_field(const Field& field);

/// A record's name, or else its type as text.
std::string short_type_text(const Field& field);

}  // namespace colstash::detail
