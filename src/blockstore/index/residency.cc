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

// What a block that is present takes in memory when it is all there.
std::uint64_t whole_bytes(const BlockEntry& entry) COLSTASH_LOCKED {
  return (entry.data ? entry.data->bytes() : entry.file->size()) + entry.charge.bytes();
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
void Residency::record_write(BlockEntry& entry, bool in_long_pass) noexcept {
  const Bid past = record_use(entry, {.is_write = true, .in_long_pass = in_long_pass});
  if (cost_of(entry) == EvictionCost::loss && past.previous_use == 0) {
    entry.standing = Standing::hot;
  }
}

// A use of a few columns gives the whole block no claim on the room of others.
Bid Residency::record_read(BlockEntry& entry, bool in_long_pass) noexcept {
  const Bid past =
      record_use(entry, {.in_memory = entry.data != nullptr, .in_long_pass = in_long_pass});
  return std::exchange(entry.used_in_part, false) ? Bid{} : past;
}

Bid Residency::record_use(BlockEntry& entry, EvictionOrder::Use use) noexcept {
  use.now = ++clock_;
  use.bytes = use.in_memory && entry.parts ? entry.parts->charged() : whole_bytes(entry);
  return order_of(cost_of(entry)).record_use(entry, use);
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
  record_use(entry, {.in_memory = true});
  entry.standing = Standing::hot;
  entry.used_in_part = !entry.data;
}

std::uint64_t Residency::harmless_bytes(const Search& search, std::uint64_t enough) noexcept {
  if (!search.only_outbid) {
    return search.without_disk ? diskless_bytes_ : harmless_bytes_;
  }
  return search.without_disk ? 0
                             : harmless_.bytes_outbid({.now = clock_, .bid = search.bid}, enough);
}

std::uint64_t Residency::losable_bytes(const DatasetState* spared) const noexcept {
  return losable_bytes_ - (spared != nullptr ? spared->losable : 0);
}

BlockEntry* Residency::harmless_victim(const Search& search) noexcept {
  EvictionOrder::Search next{.now = clock_, .bid = search.bid, .only_outbid = search.only_outbid};
  if (search.only_outbid) {
    return search.without_disk ? nullptr : entry_of(harmless_.victim(next));
  }
  for (; harmless_bytes(search, 1) != 0; next.skips_passed_over = true) {
    BlockEntry* entry = entry_of(harmless_.victim(next));
    if (!search.without_disk || can_go_without_disk(*entry)) {
      return entry;
    }
    harmless_.pass_over(*entry);
  }
  return nullptr;
}

BlockEntry* Residency::losable_victim(const Bid& bid, const DatasetState* spared) noexcept {
  EvictionOrder::Search next{.now = clock_, .bid = bid};
  for (; losable_bytes(spared) != 0; next.skips_passed_over = true) {
    BlockEntry* entry = entry_of(losable_.victim(next));
    if (entry->dataset.get() != spared) {
      return entry;
    }
    losable_.pass_over(*entry);
  }
  return nullptr;
}

void Residency::add(BlockEntry& entry) noexcept {
  if (!entry.in_dataset()) {
    return;
  }
  entry.bytes = entry.parts ? entry.parts->charged() : 0;
  if (entry.data) {
    entry.bytes = whole_bytes(entry);
  }
  const EvictionCost cost = cost_of(entry);
  const bool would_be_dropped =
      !entry.file && can_go_without_disk(entry) && (cost == EvictionCost::nothing || spills_fail_);
  // That of a dropped block stays as it was, for when it is next missed.
  if (entry.present()) {
    entry.recomputed = would_be_dropped && entry.compute_cost != 0;
  }
  // A dataset is published whole or not at all.
  const bool needed =
      cost == EvictionCost::loss && entry.dataset->stage == DatasetState::Stage::draft;
  if ((entry.state == BlockState::in_memory || entry.parts) && entry.pins == 0 && !needed) {
    entry.listed = cost;
    entry.diskless = can_go_without_disk(entry);
    order_of(cost).insert(entry, clock_);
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
