// Reads examples side by side from the left, and lets them vote on what comes next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "serde/encodings/strings/pattern.h"
#include "serde/encodings/strings/pattern_examples.h"

namespace colstash::detail::strings {

/// A field as the examples have it. It may prove to be constant.
struct Draft {
  enum class Meaning : std::uint8_t { number, sign, month_name, other_word };

  PatternField field;
  Meaning meaning = Meaning::number;
  Rows rows = 0;  ///< Those that follow the pattern this far.
  PerRow<std::uint64_t> numbers{};
  PerRow<std::string_view> texts{};
};

struct Walk {
  std::vector<Draft> drafts;
  std::string suffix;
  /// The examples that are just this. None if too few agreed all the way to their end.
  Rows whole = 0;
};

/// Walks the examples `rows`, among which are voters.
Walk walk_examples(const Examples& examples, Rows rows);

}  // namespace colstash::detail::strings
