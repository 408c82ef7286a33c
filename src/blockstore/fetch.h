// Getting a block: from memory, from disk, or from the function that computes it.
#pragma once

#include <functional>
#include <memory>

#include "blockstore/pending_block.h"
#include "blockstore/pin.h"
#include "blockstore/watch.h"

namespace colstash::detail {

/// The block, open; or null if it is not there. A file that fails is an error, unless the caller
/// `can_compute` the block and the index has dropped it.
std::shared_ptr<const Pin> find_block(const std::shared_ptr<StoreCore>& core,
                                      const BlockAddress& address, Access access, bool can_compute);

/// The block, open, without counting as a read; or null if it is gone.
std::shared_ptr<const Pin> open_entry(const std::shared_ptr<StoreCore>& core,
                                      const EntryPointer& entry);

/// The block, computed first if it is missing, once for all who are asking.
std::shared_ptr<const Pin> find_or_compute(const std::shared_ptr<StoreCore>& core,
                                           const WritePlan& plan, const Recipe& recipe,
                                           Access access, const Watch& watch);

/// Throws ErrorCode::lost.
[[noreturn]] void fail_lost(const BlockId& id);

}  // namespace colstash::detail
