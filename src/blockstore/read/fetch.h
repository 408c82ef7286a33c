// Getting a block: from memory, from disk, or from the function that computes it.
#pragma once

#include <memory>

#include "blockstore/cache/pin.h"
#include "blockstore/core/store_core.h"
#include "blockstore/tasks/call_watch.h"
#include "blockstore/write/spilling_sink.h"

namespace colstash::detail {

/// Gives the index a block that is in a file, unless it has one there. With `adds_types`, the
/// file's footer is read now, and counts as if the block had just been computed.
void add_file(StoreCore& core, const BlockAddress& address, Level level, PartitionFile found,
              bool adds_types);

/// The block, computed first if it is missing, once for all who are asking.
std::shared_ptr<const Pin> find_or_compute(const std::shared_ptr<StoreCore>& core,
                                           const WritePlan& plan, const Recipe& recipe,
                                           Access access, const CallWatch& watch);

}  // namespace colstash::detail
