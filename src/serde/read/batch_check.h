// Checks decoded rows against what their fields promise.
#pragma once

#include "colstash/column.h"
#include "colstash/error.h"

namespace colstash::detail {

/// What lies under a null record is a placeholder, and is exempt from both checks.
struct BatchCheck {
  /// That no field holds a null unless it is nullable.
  bool nulls = false;
  /// That every fixed_list and fixed_binary has its declared size.
  bool sizes = false;
  /// What a wrong size means.
  ErrorCode size_error = ErrorCode::corrupt;

  void run(const Column& batch) const;
};

}  // namespace colstash::detail
