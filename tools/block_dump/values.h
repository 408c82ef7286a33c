// Values of any type, as text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "colstash/column.h"
#include "colstash/scalar.h"

namespace block_dump {

struct Value {
  enum class Kind : std::uint8_t {
    null,
    literal,  ///< A finite number or a boolean, which JSON does not quote.
    word,     ///< Written by us, and harmless: a time, hexadecimal bytes, NaN.
    text,     ///< Stored text, not yet escaped.
    nested,   ///< A list, map, record or union, as JSON.
  };

  Kind kind = Kind::null;
  std::string text{};

  std::string json() const;
  std::string csv() const;
  std::string terminal() const;
};

Value value_at(const colstash::Column& column, std::size_t row);
/// A bound of a column of type `field`.
Value value_of(const colstash::Scalar& scalar, const colstash::Field& field);

/// What an alternative of a union, or an entry of a type table, is called.
std::string type_name(const colstash::Field& field);

}  // namespace block_dump
