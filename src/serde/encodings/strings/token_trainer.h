// Learns a table of tokens from a sample of the text.
#pragma once

#include <vector>

#include "serde/encodings/strings/token_table.h"

namespace colstash::detail::strings {

/// What a column keeps for its next chunk.
struct TrainedTokens {
  std::vector<TokenPair> pairs;
  std::size_t capacity;
  char separator;
  double tokens_per_byte;  ///< As sampled when they were trained.
};

/// The size of table that this much text pays for.
std::size_t token_capacity(std::size_t text_bytes);

/// The pairs of a table of `capacity` tokens. Those that end a value come last.
std::vector<TokenPair> train_tokens(const Lines& lines, std::size_t capacity, Reservation* scratch);

double sampled_tokens_per_byte(const Lines& lines, const TokenTable& table);

}  // namespace colstash::detail::strings
