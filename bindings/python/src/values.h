// Filters and single values, between Python and C++. Everything here needs the GIL.
//
// A value is None, a bool, an int of 64 bits, a float or bytes; a str, for the digits of a decimal;
// or a tuple of a Time's kind, count and unit.
#pragma once

#include "colstash/filter.h"
#include "colstash/scalar.h"
#include "interpreter.h"

namespace colstash::python {

/// Reads a flat list. A test is (column, operator, list of values). A join is ("and", "or" or
/// "not", count), and so many conditions follow it. A column may be an exact_name().
Filter to_filter(nb::handle conditions);
nb::object from_scalar(const Scalar& scalar);

}  // namespace colstash::python
