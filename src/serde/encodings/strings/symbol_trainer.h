// Learns a symbol table from a sample of a text.
#pragma once

#include <string_view>
#include <vector>

#include "serde/encodings/strings/symbols.h"

namespace colstash::detail::strings {

struct TrainedSymbols {
  std::vector<Symbol> symbols;
  double ratio;  ///< Code bytes over text bytes, for the text that they were trained on.
};

/// Replaces the symbols of `matcher`, and finishes it. Padding follows `text`.
void train_symbols(std::string_view text, SymbolMatcher& matcher, Reservation* scratch);

/// Code bytes over text bytes, for a sample of `text`.
double sampled_ratio(std::string_view text, const SymbolMatcher& matcher);

}  // namespace colstash::detail::strings
