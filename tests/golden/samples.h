// Kinds of data that between them bring out every encoding.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "colstash/column.h"

namespace colstash::test {

struct Sample {
  std::string name;
  Schema schema;
  std::size_t rows;
  /// Adds the row with this number.
  std::function<void(Column&, std::size_t)> fill;
  std::size_t chunk_rows = 65'536;
};

std::vector<Sample> make_samples();

}  // namespace colstash::test
