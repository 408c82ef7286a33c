// Decides which streams of a record to predict from its other fields, and encodes them so.
#pragma once

#include <span>
#include <vector>

#include "serde/predict/history.h"
#include "serde/predict/siblings.h"

namespace colstash::detail::predict {

/// A search of fewer rows would take longer than encoding them.
inline constexpr std::size_t kFewestRows = 256;
/// What it takes to encode one stream. A search takes no more than the fields would decode to.
inline constexpr std::size_t kScratchPerRow = 16;

/// A stream that costs less than the one that a field has.
struct Replacement {
  StreamName target;
  std::vector<StreamName> sources;
  Buffer stream;
};

/// `fields` are all those of one record, each encoded by itself, with at least kFewestRows. The
/// result is in order of targets.
std::vector<Replacement> predict_fields(std::span<const Node> fields, History& history,
                                        Reservation* scratch, UsedEncodings& used);

}  // namespace colstash::detail::predict
