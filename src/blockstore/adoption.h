// Storing a block that arrives as bytes.
#pragma once

#include <memory>

#include "blockstore/pending_block.h"
#include "blockstore/watch.h"
#include "colstash/block.h"
#include "colstash/writer.h"

namespace colstash::detail {

/// As Store::adopt(). `watch` is checked at each read of `source`.
PutStatus adopt(const std::shared_ptr<StoreCore>& core, WritePlan plan, const ByteSource& source,
                const Watch& watch);

}  // namespace colstash::detail
