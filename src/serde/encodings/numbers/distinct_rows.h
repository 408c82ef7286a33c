// Numbers the distinct combinations that several streams have at their positions.
#pragma once

#include <optional>
#include <span>

#include "serde/encodings/numbers/distinct.h"

namespace colstash::detail::numbers {

struct TypedDecoder {
  NumberDecoder* decoder;
  NumberType type;
};

struct DistinctRows {
  /// A Code for each position.
  OwnedLanes codes;
  /// For each code, the first position that has it, as a std::uint32_t. They ascend.
  Buffer firsts;
};

/// There is at least one column, and each has `count` lanes. Nothing if there are more than
/// kMostDistinct combinations.
std::optional<DistinctRows> find_distinct_rows(std::span<const TypedDecoder> columns,
                                               std::size_t count, Reservation* scratch);

}  // namespace colstash::detail::numbers
