#include "blockstore/index/residency.h"

#include <algorithm>
#include <utility>

namespace colstash::detail {
namespace {

constexpr std::uint64_t kPlus = 1;
constexpr std::uint64_t kMinus = ~std::uint64_t{0};

EvictionCost cost_of(const BlockEntry& entry) COLSTASH_LOCKED {
  if (entry.file) {
    return EvictionCost::nothing;
  }
  if (entry.level != Level::memory_only || entry.holds != 0) {
    return EvictionCost::spill;
  }
  return entry.recomputable() ? EvictionCost::nothing : EvictionCost::loss;
}

BlockEntry* entry_of(EvictionNode* node) {
  return static_cast<BlockEntry*>(node);
}

// Whether a block can leave memory with no write to disk, and not be lost.
bool can_go_without_disk(const BlockEntry& entry) COLSTASH_LOCKED {
  return entry.file || (entry.recomputable() && entry.holds == 0);
}

}  // namespace

// A block that would be lost gets no trial the first time: among those, the least recently used
// goes first. One that has been dropped and put again is part of a loop, and is judged as others.
void Residency::record_write(BlockEntry& entry) noexcept {
  const EvictionCost cost = cost_of(entry);
  const std::uint64_t previous_use = order_of(cost).record_write(entry, ++clock_);
  if (cost == EvictionCost::loss && previous_use == 0) {
    entry.standing = Standing::hot;
  }
}

// A use of a few columns gives the whole block no claim on the room of others.
std::uint64_t Residency::record_read(BlockEntry& entry) noexcept {
  const std::uint64_t previous_use =
      order_of(cost_of(entry)).record_read(entry, ++clock_, entry.data != nullptr);
  return std::exchange(entry.used_in_part, false) ? 0 : previous_use;
}

// So a byte in memory is judged by how often it is read, whichever block or column it is in.
void Residency::record_narrow_read(BlockEntry& entry, std::uint64_t bytes) noexcept {
  const std::uint64_t stored =
      entry.data ? entry.data->footer().segment_bytes() : entry.parts->stored_bytes();
  entry.bytes_used += bytes;
  if (entry.bytes_used < stored - stored / 8) {
    entry.standing = Standing::partly_used;
    return;
  }
  entry.bytes_used = 0;
  entry.standing = Standing::hot;
  entry.last_use = ++clock_;
  entry.used_in_part = !entry.data;
}

std::uint64_t Residency::harmless_bytes(const Search& search, std::uint64_t enough) const noexcept {
  const std::uint64_t all = search.without_disk ? diskless_bytes_ : harmless_bytes_;
  if (search.only_stale) {
    return search.without_disk ? 0 : harmless_.bytes_unused_since(search.previous_use, enough);
  }
  return all;
}

std::uint64_t Residency::losable_bytes(const DatasetState* spared) const noexcept {
  return losable_bytes_ - (spared != nullptr ? spared->losable : 0);
}

BlockEntry* Residency::harmless_victim(const Search& search) noexcept {
  if (search.only_stale) {
    return search.without_disk ? nullptr : entry_of(harmless_.unused_since(search.previous_use));
  }
  while (harmless_bytes(search, 1) != 0) {
    BlockEntry* entry = entry_of(harmless_.victim(search.previous_use));
    if (!search.without_disk || can_go_without_disk(*entry)) {
      return entry;
    }
    pass_over(*entry);
  }
  return nullptr;
}

BlockEntry* Residency::losable_victim(std::uint64_t previous_use,
                                      const DatasetState* spared) noexcept {
  while (losable_bytes(spared) != 0) {
    BlockEntry* entry = entry_of(losable_.victim(previous_use));
    if (entry->dataset.get() != spared) {
      return entry;
    }
    pass_over(*entry);
  }
  return nullptr;
}

// Moves a block that cannot go to the far end, so that the next search does not meet it again.
void Residency::pass_over(BlockEntry& entry) noexcept {
  const Change change(*this, entry);
  entry.standing = Standing::hot;
  entry.last_use = clock_;
}

void Residency::add(BlockEntry& entry) noexcept {
  if (!entry.in_dataset()) {
    return;
  }
  entry.bytes = entry.parts ? entry.parts->charged() : 0;
  if (entry.data) {
    entry.bytes = entry.data->bytes() + entry.charge.bytes();
  }
  const EvictionCost cost = cost_of(entry);
  // A dataset is published whole or not at all.
  const bool needed =
      cost == EvictionCost::loss && entry.dataset->stage == DatasetState::Stage::draft;
  if ((entry.state == BlockState::in_memory || entry.parts) && entry.pins == 0 && !needed) {
    entry.listed = cost;
    entry.diskless = can_go_without_disk(entry);
    order_of(cost).insert(entry);
  }
  count(entry, kPlus);
  Usage& usage = entry.dataset->usage;
  usage.memory_peak = std::max(usage.memory_peak, usage.memory_used);
  usage.disk_peak = std::max(usage.disk_peak, usage.disk_used);
}

void Residency::subtract(BlockEntry& entry) noexcept {
  if (!entry.in_dataset()) {
    return;
  }
  count(entry, kMinus);
  if (entry.listed) {
    order_of(*entry.listed).erase(entry);
    entry.listed.reset();
  }
}

void Residency::count(const BlockEntry& entry, std::uint64_t sign) noexcept {
  if (!entry.present()) {
    return;
  }
  DatasetState& dataset = *entry.dataset;
  blocks_ += sign;
  dataset.usage.blocks += sign;
  dataset.usage.memory_used += sign * entry.bytes;
  dataset.bytes += sign * entry.size();
  if (entry.file && !entry.file->saved()) {
    dataset.usage.disk_used += sign * entry.file->size();
  }
  if (entry.listed == EvictionCost::loss) {
    losable_bytes_ += sign * entry.bytes;
    dataset.losable += sign * entry.bytes;
  } else if (entry.listed) {
    harmless_bytes_ += sign * entry.bytes;
    diskless_bytes_ += entry.diskless ? sign * entry.bytes : 0;
  }
}

}  // namespace colstash::detail
