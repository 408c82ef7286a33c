// What a record's predictor keeps from one chunk to the next.
#pragma once

#include <memory>

namespace colstash::detail::predict {

struct Findings;

/// Null until there has been a search. It is small, and never charged to a reservation.
using History = std::shared_ptr<Findings>;

}  // namespace colstash::detail::predict
