// Chooses the base and bits of one frame, leaving out values that would widen it too much.
#pragma once

#include <cstddef>

#include "serde/encodings/numbers/pack_kernels.h"

namespace colstash::detail::numbers {

struct FramePlan {
  Packing packing;
  /// No more values than this, which is at most a quarter of the frame, miss the packing.
  std::size_t patches;
  /// In bits, of the packed values and the patches.
  std::size_t cost;
};

/// `frame` has at most kFrame values.
FramePlan plan_frame(const Numbers& frame);

}  // namespace colstash::detail::numbers
