// Turning decoded Columns into Arrow arrays.
#pragma once

#include <memory>
#include <unordered_map>

#include "colstash/arrow.h"
#include "colstash/column.h"

namespace colstash::detail {

/// Converts the batches of one scan, and each of their dictionaries only once.
class ArrayExporter {
 public:
  /// Moves the buffers of `column`, which are not charged, into an array of its own type. `keeper`
  /// is held by those arrays that point at lent values. The column must pass fits_arrow().
  OwnedArrowArray convert(Column& column, const std::shared_ptr<const void>& keeper);

 private:
  class Conversion;

  struct Dictionary {
    std::weak_ptr<const Column> entries;
    std::shared_ptr<OwnedArrowArray> array;
  };

  OwnedArrowArray convert_dictionary(const Column& indices);

  std::unordered_map<const Field*, Dictionary> dictionaries_;  // the latest of each field
};

/// Whether Arrow's types can count the column's rows and elements. Merging small batches can take
/// them past the 32,767 that 16-bit run ends allow.
bool fits_arrow(const Column& column);

/// A record batch with one column.
OwnedArrowArray wrap_in_table(OwnedArrowArray column);

}  // namespace colstash::detail
