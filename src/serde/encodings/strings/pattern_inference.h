// Infers the pattern that examples follow.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "serde/encodings/strings/pattern.h"
#include "serde/encodings/strings/pattern_examples.h"

namespace colstash::detail::strings {

struct Shape {
  Pattern pattern;
  Rows followers = 0;                            ///< Among the voters.
  std::vector<PerRow<std::uint64_t>> numbers{};  ///< Theirs, for each stream.
};

/// None unless a quarter of the voters follow one pattern, or begin with one.
std::optional<Shape> infer_shape(const Examples& examples);

}  // namespace colstash::detail::strings
