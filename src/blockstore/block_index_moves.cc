// How the index records a block's moves between memory and disk. Others do the copying.
#include <utility>

#include "blockstore/block_index.h"

namespace colstash::detail {
namespace {

using Change = Residency::Change;

EntryPointer share(const BlockEntry& entry) {
  return entry.dataset->entries.at(entry.partition);
}

}  // namespace

Eviction BlockIndex::evict(std::uint64_t needed, Claim& claim, std::uint64_t in_writes) {
  // A listener that needed memory could wait for the very spill that this thread has yet to make.
  Lock lock(*this, Lock::Events::leave_queued);
  const DatasetState* spared = claim.spared.empty() ? nullptr : named(claim.spared);
  const std::uint64_t on_their_way = claim.may_wait ? bytes_being_spilled_ : 0;
  const std::uint64_t harmless =
      residency_.harmless_bytes(claim, needed) + in_writes + on_their_way;
  const std::uint64_t losable = claim.may_lose ? residency_.losable_bytes(spared) : 0;
  // Evicting only part of what is needed would cost others their blocks, and gain nothing.
  if (harmless < needed &&
      (harmless + losable < needed || harmless + losable - needed < claim.still_to_come)) {
    return {};
  }

  if (const BlockEntry* victim = residency_.harmless_victim(claim)) {
    const EntryPointer entry = share(*victim);
    const std::uint64_t bytes = entry->bytes;
    if (entry->listed == EvictionCost::nothing || claim.disk_failed) {
      leave_memory(entry, nullptr);
      return {.kind = Eviction::Kind::progress, .bytes = bytes};
    }
    const Change change(residency_, *entry);
    entry->moving = true;
    bytes_being_spilled_ += bytes;
    return {.kind = Eviction::Kind::spill, .bytes = bytes, .entry = entry, .data = entry->data};
  }
  if (in_writes != 0) {
    return {.kind = Eviction::Kind::spill_write};
  }
  if (on_their_way != 0) {
    const std::uint64_t ended = spills_ended_;
    spill_ended_.wait(lock.get(), [&] { return spills_ended_ != ended; });
    return {.kind = Eviction::Kind::progress};
  }
  if (losable == 0) {
    return {};
  }
  const EntryPointer entry = share(*residency_.losable_victim(claim, spared));
  const std::uint64_t bytes = entry->bytes;
  claim.lost_some = true;
  leave_memory(entry, nullptr);
  return {.kind = Eviction::Kind::progress, .bytes = bytes};
}

bool BlockIndex::end_spill(const Eviction& eviction, std::shared_ptr<const BlockFile> file) {
  const Lock lock(*this, Lock::Events::leave_queued);
  BlockEntry& entry = *eviction.entry;
  {
    const Change change(residency_, entry);
    entry.moving = false;
  }
  // A block that was pinned meanwhile would free nothing, and a saved one needs no spill file.
  const bool leaves = file && !entry.removed && entry.data == eviction.data && entry.pins == 0;
  if (leaves) {
    leave_memory(eviction.entry, entry.file ? nullptr : file);
  }
  discard(std::move(file));
  return leaves;
}

void BlockIndex::spill_done(const Eviction& eviction) {
  const Lock lock(*this);
  bytes_being_spilled_ -= eviction.bytes;
  ++spills_ended_;
  spill_ended_.notify_all();
}

void BlockIndex::leave_memory(const EntryPointer& entry, std::shared_ptr<const BlockFile> file) {
  tally(*entry->dataset, &Usage::evictions);
  if (!file && !entry->file) {
    drop(entry);
    return;
  }
  {
    const Change change(residency_, *entry);
    discard(std::move(entry->data));
    entry->hot = false;
    entry->spilled_early = true;
    if (file) {
      entry->file = std::move(file);
      tally(*entry->dataset, &Usage::spills);
    }
  }
  announce(BlockEvent::Kind::spilled, *entry);
}

// A spill file is not kept beside the copy in memory, so `disk_limit` serves blocks that need it.
std::uint32_t BlockIndex::end_promotion(const Pinned& pinned,
                                        std::shared_ptr<const BlockData> data) {
  const Lock lock(*this);
  BlockEntry& entry = *pinned.entry;
  const bool promoted = data && !entry.removed && !entry.data && entry.file == pinned.file;
  {
    const Change change(residency_, entry);
    entry.moving = false;
    if (promoted) {
      entry.data = data;
      if (!entry.file->saved()) {
        discard(std::move(entry.file));
      }
    }
  }
  discard(std::move(data));
  if (promoted) {
    tally(*entry.dataset, &Usage::promotions);
    announce(BlockEvent::Kind::promoted, entry);
  }
  return promoted ? entry.charge.bytes() : 0;
}

// An only copy is kept through an error that may pass. So is a saved file, which its owner may
// restore, and whose name each error should give.
bool BlockIndex::report_failure(const EntryPointer& entry, const BlockFile& file, bool for_good) {
  const Lock lock(*this);
  if (entry->file.get() != &file || entry->data) {
    return true;
  }
  const bool replaceable = entry->recomputable() && entry->holds == 0;
  if (entry->removed || !(replaceable || (for_good && !file.saved()))) {
    return false;
  }
  drop(entry);
  return true;
}

void BlockIndex::give_up(const EntryPointer& entry, const BlockFile& file) {
  const Lock lock(*this);
  if (entry->file.get() == &file && !entry->data) {
    drop(entry);
  }
}

void BlockIndex::back_with(BlockEntry& entry, std::shared_ptr<const BlockFile> file) {
  const Lock lock(*this);
  if (entry.present()) {
    const Change change(residency_, entry);
    entry.file.swap(file);
    entry.transient = false;
  }
  discard(std::move(file));
}

std::vector<std::pair<EntryPointer, std::shared_ptr<const BlockFile>>> BlockIndex::saved_blocks()
    const {
  const std::lock_guard lock(mutex_);
  std::vector<std::pair<EntryPointer, std::shared_ptr<const BlockFile>>> saved;
  for (const DatasetPointer& dataset : datasets_) {
    for (const auto& [partition, entry] : dataset->entries) {
      if (entry->file && entry->file->saved()) {
        saved.emplace_back(entry, entry->file);
      }
    }
  }
  return saved;
}

bool BlockIndex::replace_saved(BlockEntry& entry, const BlockFile& saved, NewBlock& copy) {
  const Lock lock(*this);
  if (entry.file.get() != &saved) {
    return true;
  }
  if (!entry.data && !copy.data && !copy.file) {
    return false;
  }
  const Change change(residency_, entry);
  discard(std::move(entry.file));
  if (!entry.data) {
    entry.data = std::move(copy.data);
    entry.file = std::move(copy.file);
  }
  entry.level = std::max(entry.level, Level::memory_and_disk);
  return true;
}

}  // namespace colstash::detail
