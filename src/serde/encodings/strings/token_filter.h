// Compares values with a few strings while they are still codes. Most are settled by their first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "serde/encodings/strings/token_table.h"

namespace colstash::detail::strings {

/// An automaton that reads a value for as long as it is the start of an operand. Its moves are
/// worked out when they are first needed.
class TokenFilter {
 public:
  static bool suits(const StringPredicate& predicate);

  /// Borrows the predicate.
  TokenFilter(const StringPredicate& predicate, const TokenTexts& tokens, Reservation* scratch);

  /// Each of up to kTile values is the bytes of its codes. Writes 1 or 0 for each.
  void match(Strings codes, std::uint8_t* out);

 private:
  // 0 or 1 once the answer is known. Otherwise it says how much of which operand has been read.
  using State = std::uint16_t;
  struct Move {
    State from;
    State to;
  };

  State move(Move* moves, State from, Token token);
  State work_out(State from, Token token);
  State after_byte(State from, Token byte);

  const StringPredicate& predicate_;
  TokenTexts tokens_;
  Buffer moves_;  // A cache, in which a slot and a state tell the token.
  std::string read_;
};

}  // namespace colstash::detail::strings
