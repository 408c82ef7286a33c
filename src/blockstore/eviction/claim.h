// Why memory is wanted, and so what may be evicted for it.
#pragma once

#include <cstdint>
#include <string_view>

#include "blockstore/index/appraisal.h"

namespace colstash::detail {

enum class Purpose : std::uint8_t {
  promotion,            ///< A block on disk, or a column of one, that is being read again.
  spare_room,           ///< A block that is large and can go to disk, or is a second copy.
  second_copy_staging,  ///< The writer of a block that is already stored.
  spillable_block,      ///< A block that can go to disk instead.
  working,              ///< Scratch, staging and index entries.
  essential,            ///< A memory_only write, one huge record, or the host's execution.
  host_request,         ///< Store::evict(), or a pin that ends while the store is over its limit.
  lowered_limit,
};

/// Blocks that lose nothing by being evicted always go first. This says what else holds.
struct Rights {
  bool only_outbid;   ///< Only blocks that are worth less than Requester::bid may go.
  bool spill_writes;  ///< Blocks that are still being written may be sent to disk.
  bool wait;          ///< It may wait for the spills of other threads to finish.
  bool lose;          ///< The only copies of memory_only blocks may be dropped.
};

constexpr Rights rights_of(Purpose purpose) {
  switch (purpose) {
    case Purpose::promotion:
      return {.only_outbid = true, .spill_writes = false, .wait = false, .lose = false};
    case Purpose::spare_room:
      return {.only_outbid = true, .spill_writes = false, .wait = true, .lose = false};
    case Purpose::second_copy_staging:
      return {.only_outbid = true, .spill_writes = true, .wait = true, .lose = false};
    case Purpose::spillable_block:
      return {.only_outbid = false, .spill_writes = false, .wait = true, .lose = false};
    case Purpose::working:
      return {.only_outbid = false, .spill_writes = true, .wait = true, .lose = false};
    case Purpose::essential:
      return {.only_outbid = false, .spill_writes = true, .wait = true, .lose = true};
    case Purpose::host_request:
      return {.only_outbid = false, .spill_writes = false, .wait = false, .lose = true};
    case Purpose::lowered_limit:
      return {.only_outbid = false, .spill_writes = true, .wait = false, .lose = true};
  }
  return {};
}

/// The block that wants the room, if it is one.
struct Requester {
  Bid bid{};
  std::string_view dataset{};  ///< Whose only copies are not dropped for it.
  /// No only copy is dropped unless this many bytes more could be found as well.
  std::uint64_t still_to_come = 0;
};

/// One request for memory, over all the evictions that it takes.
struct Claim {
  explicit Claim(Purpose purpose, Requester block = {})
      : rights(rights_of(purpose)), requester(block) {}

  const Rights rights;
  const Requester requester;

  // What those evictions have met.
  bool disk_failed = false;
  bool writes_are_busy = false;
  bool lost_some = false;
};

}  // namespace colstash::detail
