// What a column of strings remembers from one chunk to the next.
#pragma once

#include <memory>
#include <vector>

#include "serde/encodings/stream.h"

namespace colstash::detail::strings {

struct TrainedSymbols;

/// The `state` of an EncodingHistory. It belongs to the winner, and starts afresh with a new one.
struct History {
  /// Stored bytes over plain bytes, when the winner was last chosen.
  double ratio = 0;
  /// Chunks that have reused the winner since then.
  int reuses = 0;
  std::vector<EncodingHistory> inner;
  std::shared_ptr<const TrainedSymbols> symbols;
};

}  // namespace colstash::detail::strings
