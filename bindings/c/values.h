// Values, filters and scan options, between C and C++.
#pragma once

#include <string_view>

#include "arguments.h"
#include "colstash/c/scan.h"
#include "colstash/filter.h"
#include "colstash/scalar.h"
#include "colstash/scan.h"

namespace colstash::c_api {

/// A string is copied to memory that colstash_value_clear() frees.
colstash_value to_value(const Scalar& scalar);
Filter to_filter(const colstash_filter* filter);
ScanOptions to_scan_options(const colstash_scan_options* options);

/// Runs an aggregate of a Block or a Dataset. `rest` are its arguments after the filter.
template <class Rows, class... Rest>
colstash_value run_aggregate(const Rows& rows, colstash_aggregate aggregate, const char* column,
                             const colstash_filter* filter, const Rest&... rest) {
  const std::string_view name = required(column, "column");
  switch (aggregate) {
    case COLSTASH_SUM:
      return to_value(rows.sum(name, to_filter(filter), rest...));
    case COLSTASH_MIN:
      return to_value(rows.min(name, to_filter(filter), rest...));
    case COLSTASH_MAX:
      return to_value(rows.max(name, to_filter(filter), rest...));
    default:
      detail::fail(ErrorCode::invalid_argument, aggregate, " is not a valid aggregate");
  }
}

}  // namespace colstash::c_api
