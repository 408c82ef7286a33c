// What the columns of a dataset occupy, judged from a few chunks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "colstash/dataset.h"

namespace colstash::detail {

struct ColumnSize {
  std::string name{};
  std::uint64_t bytes = 0;  ///< An estimate, for all the blocks that are there.
  /// The distinct cascades of its values and of its fields, in the chunks that were looked at.
  std::vector<std::string> encodings{};
};

/// Nothing if no rows are there. Never computes, and does not count as a read.
std::vector<ColumnSize> column_sizes(const Dataset& dataset);

}  // namespace colstash::detail
