// A column of numbers, taken as integers that sums can be done with.
#pragma once

#include <optional>

#include "serde/predict/siblings.h"

namespace colstash::detail::predict {

/// An integer `x` of its operand stands for about `origin + x * unit` in the column.
struct Quantity {
  Operand operand;
  double origin = 0;
  double unit = 1;

  /// The same integers, less `shift`.
  Quantity shifted(std::int64_t shift) const;
};

/// Of the core of a field's values, with a base of 0. None unless it holds integers, or floats that
/// are mostly decimals.
std::optional<Quantity> quantity_of(const Node& node, std::size_t field, Reservation* scratch);

/// Encodes floats as `alp`, with nothing but plain digits, and returns those. None if it cannot.
std::optional<CoreStream> write_digits(const Numbers& floats, Reservation* scratch, Buffer& out);

/// What 1 in a core of this field stands for.
double unit_of(const CoreStream& core, const Field& field);

}  // namespace colstash::detail::predict
