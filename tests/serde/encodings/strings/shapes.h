// Columns of text with a shape, and how much each value really says.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "serde/encodings/strings/corpus.h"

namespace colstash::detail::strings {

struct ShapedKind {
  std::string name;
  double bits;  ///< Of information in a value.
  Values values;
};

std::vector<ShapedKind> shaped_kinds(Random& random, std::size_t count);

/// By strftime(), of seconds since 1970.
std::string formatted_time(const char* format, std::uint64_t seconds);
std::string random_uuid(Random& random);

}  // namespace colstash::detail::strings
