// The encoding `mapped`: for each key of one or two other columns, a list of the values that go
// with it, commonest first; and for each row, its value's rank in that list.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "serde/predict/siblings.h"

namespace colstash::detail::predict {

struct Mapping {
  static constexpr std::size_t kMostKeys = 2;
  static constexpr std::size_t kLongestList = 256;

  std::vector<StreamName> keys;
  std::size_t combinations = 0;
  /// For each row. It is 0 if no combination has several values.
  double rank_bits = 0;

  /// Of all the keys together, null included. A reader has a table of that size.
  static std::size_t most_combinations(std::size_t rows) {
    return std::min<std::size_t>(2 * rows, 65536);
  }
  /// The time that it adds to a stream of `count` values.
  double nanoseconds(std::size_t count) const;
};

/// Appends the stream that replaces `core`, and corrects what `mapping` says of its keys. Returns
/// false if there are too many combinations.
bool write_mapped(Mapping& mapping, const CoreStream& core, Siblings& siblings,
                  const numbers::Choice& choice, Buffer& out);

std::unique_ptr<NumberDecoder> open_mapped(ByteReader& payload, numbers::Shape shape,
                                           Siblings& siblings);

}  // namespace colstash::detail::predict
