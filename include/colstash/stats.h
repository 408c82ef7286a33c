// What a store reports about itself: figures, listings and events.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "colstash/store_options.h"

namespace colstash {

/// Figures for one dataset, or for the whole store. Sizes are in bytes.
struct Usage {
  std::uint64_t memory_used = 0;
  std::uint64_t memory_peak = 0;
  std::uint64_t disk_used = 0;  ///< Spill files. Saved datasets are not counted.
  std::uint64_t disk_peak = 0;
  std::uint64_t blocks = 0;        ///< In memory or on disk.
  std::uint64_t pins = 0;          ///< Held now. The copies of one Block share a pin.
  std::uint64_t hits = 0;          ///< Block reads served from memory.
  std::uint64_t disk_hits = 0;     ///< Block reads served from disk.
  std::uint64_t misses = 0;        ///< Requests for a block that was not there.
  std::uint64_t evictions = 0;     ///< Blocks pushed out of memory, whether spilled or dropped.
  std::uint64_t spills = 0;        ///< Blocks written to disk for want of memory.
  std::uint64_t drops = 0;         ///< Blocks lost: evicted with no copy on disk, or found damaged.
  std::uint64_t promotions = 0;    ///< Blocks brought back from disk to memory.
  std::uint64_t computations = 0;  ///< Blocks that a compute function finished.
};

/// The store's `memory_used` is all that its budget is charged: blocks, staging, scratch, metadata
/// and execution memory. A dataset's is its blocks alone.
struct Stats : Usage {
  std::uint64_t memory_limit = 0;
  std::uint64_t execution_memory = 0;
  /// Working memory taken beyond the limit, so that a read, or the write of one record larger than
  /// the budget, need not fail. It is not part of `memory_used`.
  std::uint64_t overdraft = 0;
  std::uint64_t overdraft_peak = 0;
  std::map<std::string, Usage> datasets;
};

/// The numbers are permanent: the C API uses them.
enum class Location {
  absent = 0,  ///< Not computed yet, dropped or removed.
  memory = 1,  ///< There may be a copy on disk too.
  disk = 2,
};

struct BlockInfo {
  BlockId id;
  Level level = Level::memory_and_disk;
  Location location = Location::absent;
  std::uint64_t rows = 0;   ///< 0 if it was never computed.
  std::uint64_t bytes = 0;  ///< What it occupies at `location`.
  std::uint64_t pins = 0;
};

struct BlockEvent {
  /// The numbers are permanent: the C API uses them.
  enum class Kind {
    stored = 0,    ///< Published, in memory or on disk.
    spilled = 1,   ///< Left memory, and is on disk.
    promoted = 2,  ///< Came back to memory.
    dropped = 3,   ///< Evicted with no copy on disk, or found damaged.
    removed = 4,   ///< By remove, unpersist or replace.
  };

  Kind kind = Kind::stored;
  BlockInfo block;  ///< As the event left it.
};

/// Hears events one at a time and in order, under no lock, on a thread that is using the store. It
/// may call the store. What it throws becomes a warning.
using Listener = std::function<void(const BlockEvent&)>;

}  // namespace colstash
