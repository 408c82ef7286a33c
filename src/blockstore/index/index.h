// Every dataset and block of a store, behind its one lock.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "blockstore/index/block_entry.h"
#include "blockstore/index/event_queue.h"
#include "blockstore/index/residency.h"
#include "blockstore/tasks/forks.h"

namespace colstash::detail {

/// The state that Catalog, Victims, BlockCache and SavedCopies share, with the steps that more than
/// one of them takes. Nothing else sees it. No I/O is done, and no code of the host's runs, under
/// the lock.
class Index {
  struct NameHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view name) const {
      return std::hash<std::string_view>()(name);
    }
  };

 public:
  class Lock;

  explicit Index(EventQueue& events) : events_(events) {}

  void check_open() const COLSTASH_LOCKED;
  // These return null if there is none.
  DatasetState* named(std::string_view name) const COLSTASH_LOCKED;
  DatasetState* dataset_at(const BlockAddress& address) const COLSTASH_LOCKED;
  EntryPointer entry_at(const BlockAddress& address) const COLSTASH_LOCKED;

  /// Frees the dataset's name now, and its blocks with its last lease.
  void retire(DatasetPointer dataset) COLSTASH_LOCKED;
  void end_lease(const DatasetPointer& dataset) COLSTASH_LOCKED;
  /// Lets go of everything. Nothing can be added afterwards.
  void close() COLSTASH_LOCKED;

  /// Takes the entry out of its dataset.
  void erase(EntryPointer entry) COLSTASH_LOCKED;
  /// Lets go of the block's memory and file, by Move::drop or Move::remove.
  void empty(BlockEntry& entry, Move move) COLSTASH_LOCKED;
  /// The same for a block that its users did not ask to remove.
  void drop(const EntryPointer& entry) COLSTASH_LOCKED;
  /// Lets go of a block that only its pins or holds were keeping.
  void settle(const EntryPointer& entry) COLSTASH_LOCKED;

  void tally(DatasetState& dataset, std::uint64_t Usage::* counter) COLSTASH_LOCKED;
  void announce(BlockEvent::Kind kind, const BlockEntry& entry) COLSTASH_LOCKED;
  void announce_stored(const BlockEntry& entry) COLSTASH_LOCKED;
  /// Lets go of a block's file, unless a forked child may be reading it.
  void release_file(const BlockEntry& entry, std::shared_ptr<const BlockFile> file) COLSTASH_LOCKED;
  /// Keeps the object until the lock is released, since destroying it may run the host's code.
  void discard(std::shared_ptr<const void> object) COLSTASH_LOCKED;

  std::unordered_map<std::string, DatasetPointer, NameHash, std::equal_to<>> names COLSTASH_GUARDED;
  /// Drafts, and retired ones with leases, included.
  std::unordered_set<DatasetPointer> datasets COLSTASH_GUARDED;
  Residency residency COLSTASH_GUARDED;
  Usage totals COLSTASH_GUARDED;

 private:
  void clear(const DatasetPointer& dataset) COLSTASH_LOCKED;
  void remember(const EntryPointer& entry) COLSTASH_LOCKED;

  EventQueue& events_;
  std::mutex mutex_;
  HeldAcrossForks whole_in_a_child_{mutex_};
  /// Dropped blocks of loose datasets, oldest first, whose history is kept for a while.
  std::deque<std::weak_ptr<BlockEntry>> remembered_ COLSTASH_GUARDED;
  bool closed_ COLSTASH_GUARDED = false;
  std::vector<std::shared_ptr<const void>> discarded_ COLSTASH_GUARDED;
  std::vector<IndexCharge> discarded_charges_ COLSTASH_GUARDED;
};

/// What becomes of the events that were announced under a lock, once it is released.
enum class Events : std::uint8_t { leave_queued, deliver };

class COLSTASH_LOCKING(scoped_lockable) Index::Lock {
 public:
  explicit Lock(Index& index, Events events = Events::leave_queued)
      COLSTASH_LOCKING(acquire_capability(kIndexLock))
      : index_(index), events_(events), lock_(index.mutex_) {}
  ~Lock() COLSTASH_LOCKING(release_capability());

  /// Releases the lock until `signal` is notified, or for no reason.
  void wait(std::condition_variable& signal) { signal.wait(lock_); }

 private:
  Index& index_;
  Events events_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace colstash::detail
