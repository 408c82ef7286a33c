#include "blockstore/eviction/victims.h"

#include <utility>

#include "blockstore/tasks/work_timer.h"

namespace colstash::detail {
namespace {

EntryPointer share(const BlockEntry& entry) COLSTASH_LOCKED {
  return entry.dataset->entries.at(entry.partition);
}

}  // namespace

Eviction Victims::evict(std::uint64_t needed, Claim& claim, std::uint64_t in_writes) {
  // A listener that needed memory could wait for the very spill that this thread has yet to make.
  Index::Lock lock(index_, Events::leave_queued);
  Residency& residency = index_.residency;
  const Requester& requester = claim.requester;
  const Residency::Search search{.bid = requester.bid,
                                 .only_outbid = claim.rights.only_outbid,
                                 .without_disk = claim.disk_failed};
  const DatasetState* spared = index_.named(requester.dataset);
  const std::uint64_t on_their_way = claim.rights.wait ? bytes_being_spilled_ : 0;
  const std::uint64_t harmless =
      residency.harmless_bytes(search, needed) + in_writes + on_their_way;
  const std::uint64_t losable = claim.rights.lose ? residency.losable_bytes(spared) : 0;
  // Evicting only part of what is needed would cost others their blocks, and gain nothing.
  if (harmless < needed &&
      (harmless + losable < needed || harmless + losable - needed < requester.still_to_come)) {
    return {};
  }

  if (const BlockEntry* victim = residency.harmless_victim(search)) {
    const bool needs_no_spill = victim->listed == EvictionCost::nothing || claim.disk_failed;
    return needs_no_spill ? leave_memory(share(*victim), nullptr) : begin_spill(share(*victim));
  }
  if (in_writes != 0) {
    return {.kind = Eviction::Kind::spill_write};
  }
  if (on_their_way != 0) {
    const WorkTimer waiting;
    for (const std::uint64_t ended = spills_ended_; spills_ended_ == ended;) {
      lock.wait(spill_ended_);
    }
    return {.kind = Eviction::Kind::progress};
  }
  if (losable == 0) {
    return {};
  }
  claim.lost_some = true;
  return leave_memory(share(*residency.losable_victim(requester.bid, spared)), nullptr);
}

Eviction Victims::begin_spill(const EntryPointer& entry) {
  const Residency::Change change(index_.residency, *entry);
  entry->make(Move::begin_spill);
  bytes_being_spilled_ += entry->bytes;
  return {
      .kind = Eviction::Kind::spill, .bytes = entry->bytes, .entry = entry, .data = entry->data};
}

bool Victims::end_spill(const Eviction& eviction, std::shared_ptr<const BlockFile> file,
                        std::chrono::nanoseconds time) {
  const Index::Lock lock(index_, Events::leave_queued);
  index_.residency.set_spills_fail(file == nullptr);
  if (file) {
    index_.residency.costs().record_spill(time, eviction.bytes);
  }
  BlockEntry& entry = *eviction.entry;
  // It may have been removed meanwhile, and even computed again.
  const bool is_same = entry.state == BlockState::spilling && entry.data == eviction.data;
  if (is_same) {
    const Residency::Change change(index_.residency, entry);
    entry.make(Move::stay_in_memory);
  }
  // A block that was pinned meanwhile would free nothing, and one that has a file needs no other.
  const bool leaves = is_same && file && entry.pins == 0;
  if (leaves) {
    leave_memory(eviction.entry, entry.file ? nullptr : file);
  }
  index_.discard(std::move(file));
  return leaves;
}

void Victims::spill_done(const Eviction& eviction) {
  const Index::Lock lock(index_, Events::deliver);
  bytes_being_spilled_ -= eviction.bytes;
  ++spills_ended_;
  spill_ended_.notify_all();
}

Eviction Victims::leave_memory(const EntryPointer& entry, std::shared_ptr<const BlockFile> file) {
  Eviction eviction{.kind = Eviction::Kind::progress, .bytes = entry->bytes};
  if (entry->parts) {
    const Residency::Change change(index_.residency, *entry);
    index_.discard(std::move(entry->parts));
    return eviction;
  }
  index_.tally(*entry->dataset, &Usage::evictions);
  if (!file && !entry->file) {
    index_.drop(entry);
    return eviction;
  }
  {
    const Residency::Change change(index_.residency, *entry);
    entry->make(Move::leave_memory);
    index_.discard(std::move(entry->data));
    entry->standing = Standing::on_trial;
    entry->spilled_early = true;
    if (file) {
      entry->file = std::move(file);
      index_.tally(*entry->dataset, &Usage::spills);
    }
  }
  index_.announce(BlockEvent::Kind::spilled, *entry);
  return eviction;
}

}  // namespace colstash::detail
