// Returns the rows of a write that did not fit.
#pragma once

#include "colstash/detail/stager.h"
#include "serde/write/segment_writer.h"

namespace colstash::detail {

/// A scan of the chunks in `sink`, then of the staged rows. It needs none of the arguments
/// afterwards, and frees the chunks as it passes them. The staging reservation must overdraw.
Scan hand_back(Staging& staging, SegmentWriter& segments, BlockSink& sink);

}  // namespace colstash::detail
