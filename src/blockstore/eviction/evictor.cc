#include "blockstore/eviction/evictor.h"

#include <algorithm>
#include <exception>
#include <vector>

#include "blockstore/tasks/work_timer.h"
#include "memory/float_state.h"

namespace colstash::detail {
namespace {

// What a table's node, a shared pointer's counts and malloc's headers add to an object.
constexpr std::uint32_t kBookkeeping = 96;
// A block's own object, in memory or for its file, apart from what its extents are charged.
constexpr std::uint32_t kBlockObject = 128;
constexpr std::uint64_t kLargeWritesInLimit = 4;

}  // namespace

bool Evictor::reserve(std::uint64_t bytes, Claim& claim) {
  Ledger& ledger = store_.ledger;
  while (!ledger.reserve(bytes)) {
    // With no shortfall, either the host refused or another thread has just released.
    const std::uint64_t shortfall = ledger.shortfall(bytes);
    if (shortfall == 0 && !store_.options.memory_manager) {
      continue;
    }
    if (!step(shortfall != 0 ? shortfall : bytes, claim)) {
      return ledger.reserve(bytes);
    }
  }
  return true;
}

bool Evictor::make_room(std::uint64_t bytes, Claim& claim) {
  const Ledger& ledger = store_.ledger;
  // What can be evicted again at no loss may borrow the headroom that has never been needed.
  const bool may_borrow = !claim.rights.lose && can_spill(ledger.headroom());
  const auto shortfall = [&] {
    return ledger.shortfall(bytes +
                            (may_borrow ? ledger.idle_usual_headroom() : ledger.idle_headroom()));
  };
  while (const std::uint64_t needed = shortfall()) {
    if (!step(needed, claim)) {
      return shortfall() == 0;
    }
  }
  return true;
}

bool Evictor::promote(std::uint64_t bytes, const Bid& bid, const std::function<void()>& copy) {
  Claim claim(Purpose::promotion, {.bid = bid});
  if (!make_room(bytes, claim)) {
    return false;
  }
  try {
    copy();
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::over_budget && error.code() != ErrorCode::out_of_memory) {
      throw;
    }
  }
  // A host gives no warning that it will refuse, so room is made for the next time.
  if (store_.options.memory_manager) {
    step(bytes, claim);
  }
  return false;
}

bool Evictor::step(std::uint64_t needed, Claim& claim) {
  return evict_one(needed, claim).kind != Eviction::Kind::impossible;
}

bool Evictor::reserve_execution(std::uint64_t bytes) {
  Ledger& ledger = store_.ledger;
  Claim claim(Purpose::essential);
  while (!ledger.reserve(bytes)) {
    const std::uint64_t shortfall = ledger.shortfall(bytes);
    const std::uint64_t needed = shortfall != 0 ? shortfall : bytes;
    const std::uint64_t used = ledger.budget().used();
    const std::uint64_t storage = used - std::min(used, ledger.execution.load());
    const auto is_protected = [&] {
      const double kept = store_.options.protected_share * static_cast<double>(ledger.limit());
      return needed > storage || static_cast<double>(storage - needed) < kept;
    };
    if (with_standard_floats(is_protected) || !step(needed, claim)) {
      if (!ledger.reserve(bytes)) {
        return false;
      }
      break;
    }
  }
  ledger.execution += bytes;
  return true;
}

// It may be called by the host from within a reservation, so it waits for nobody.
std::uint64_t Evictor::evict(std::uint64_t bytes) {
  Claim claim(Purpose::host_request);
  std::uint64_t freed = 0;
  while (freed < bytes) {
    const Eviction eviction = evict_one(1, claim);
    if (eviction.kind == Eviction::Kind::impossible) {
      break;
    }
    freed += eviction.bytes;
  }
  return freed;
}

void Evictor::enforce_limit(Purpose purpose) {
  Claim claim(purpose);
  while (store_.ledger.shortfall(0) != 0 && step(1, claim)) {
  }
}

IndexCharge Evictor::charge_index(const BlockId& id, bool new_dataset) {
  std::uint64_t bytes = sizeof(BlockEntry) + kBookkeeping + kBlockObject;
  if (new_dataset) {
    bytes += sizeof(DatasetState) + sizeof(Schema) + (2 * (kBookkeeping + id.dataset.size()));
  }
  Ledger& ledger = store_.ledger;
  Claim claim(Purpose::working);
  const bool reserved = reserve(bytes, claim);
  if (!reserved && ledger.index > ledger.limit() / 2) {
    fail(ErrorCode::over_budget, "there is no memory for the index to record ", block_name(id),
         ": it already takes ", ledger.index.load(), " of the ", ledger.limit(),
         " bytes allowed; raise the limit, or use fewer and larger blocks");
  }
  return {ledger, static_cast<std::uint32_t>(bytes), reserved};
}

bool Evictor::is_large(std::uint64_t bytes) const noexcept {
  return bytes > store_.ledger.limit() / kLargeWritesInLimit;
}

void Evictor::add_write(const std::shared_ptr<SpillableWrite>& write) {
  const std::lock_guard lock(mutex_);
  writes_.emplace(write.get(), write);
}

void Evictor::remove_write(const SpillableWrite* write) {
  const std::lock_guard lock(mutex_);
  writes_.erase(write);
}

bool Evictor::can_spill(std::uint64_t bytes) const {
  return !spills_failing_ && !store_.lifetime.forked() && store_.spills.has_room(bytes);
}

// The result's `bytes` is what left memory.
Eviction Evictor::evict_one(std::uint64_t needed, Claim& claim) {
  if (store_.lifetime.forked()) {
    return {};
  }
  std::uint64_t in_writes = 0;
  const bool may_spill_writes =
      claim.rights.spill_writes && !claim.writes_are_busy && !claim.disk_failed;
  const std::shared_ptr<SpillableWrite> write =
      may_spill_writes ? largest_write(in_writes) : nullptr;
  const bool write_goes_first = write && is_large(write->held()) && write->held() >= needed;
  Eviction eviction = write_goes_first ? Eviction{.kind = Eviction::Kind::spill_write}
                                       : victims_.evict(needed, claim, in_writes);
  // A writer may be waiting for the host, whose lock the caller may hold.
  const bool may_wait = claim.rights.wait || !store_.options.memory_manager;
  if (eviction.kind == Eviction::Kind::spill && !spill(eviction)) {
    claim.disk_failed = true;
  } else if (eviction.kind == Eviction::Kind::spill_write && !write->spill(may_wait)) {
    claim.writes_are_busy = true;
  }
  store_.events.deliver();
  return eviction;
}

// A failure here is no error of the caller's: the victim stays in memory, whole.
bool Evictor::spill(Eviction& eviction) {
  std::shared_ptr<const BlockFile> file;
  std::string trouble;
  const WorkTimer timer;
  try {
    const SpillDirectory directory = store_.spills.directory();
    if (directory.has_room(eviction.data->footer().file_size())) {
      file = directory.copy(block_name(eviction.entry->id()), block_of(eviction.data));
    }
  } catch (const std::exception& error) {
    trouble = error.what();
  } catch (...) {
    trouble = "a spill failed";
  }
  const bool spilled = file != nullptr;
  const bool left_memory = victims_.end_spill(eviction, std::move(file), timer.elapsed());
  eviction.data.reset();
  victims_.spill_done(eviction);
  eviction.bytes = left_memory ? eviction.bytes : 0;
  // Only the first in each run of failures.
  if (!spills_failing_.exchange(!trouble.empty()) && !trouble.empty() &&
      !store_.lifetime.closed()) {
    store_.warn(trouble + "; the block stays in memory");
  }
  return spilled;
}

std::shared_ptr<SpillableWrite> Evictor::largest_write(std::uint64_t& total_held) {
  std::vector<std::shared_ptr<SpillableWrite>> writes;  // outlives the lock: one may end here
  const std::lock_guard lock(mutex_);
  std::shared_ptr<SpillableWrite> largest;
  std::uint64_t most = 0;
  for (const auto& [key, reference] : writes_) {
    const std::shared_ptr<SpillableWrite>& write = writes.emplace_back(reference.lock());
    const std::uint64_t held = write ? write->held() : 0;
    total_held += held;
    if (held > most) {
      most = held;
      largest = write;
    }
  }
  return largest;
}

}  // namespace colstash::detail
