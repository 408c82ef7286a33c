#include "blockstore/cache/block_cache.h"

#include <algorithm>
#include <new>
#include <utility>

namespace colstash::detail {
namespace {

void check_takes_puts(const DatasetState& dataset, const BlockId& id) {
  if (!dataset.loose) {
    fail(ErrorCode::already_exists, "cannot put ", block_name(id), ": '", id.dataset,
         "' was persisted, computed or loaded as a whole; unpersist it, or use another name");
  }
}

Move first_move(const NewBlock& block) {
  if (block.data) {
    return Move::store_in_memory;
  }
  const bool did_not_fit = !block.file->saved() && block.level == Level::memory_only;
  return did_not_fit ? Move::store_in_passing : Move::store_on_disk;
}

// A memory_only block with no file could not come back in part, and one that has nearly all come
// back may as well be whole.
bool is_judged_by_columns(const BlockEntry& entry) COLSTASH_LOCKED {
  if (entry.data) {
    return entry.file || entry.level != Level::memory_only;
  }
  if (entry.level == Level::disk_only || entry.state == BlockState::passing) {
    return false;
  }
  const std::uint64_t all = entry.parts ? entry.parts->footer().segment_bytes() : 0;
  return !entry.parts || entry.parts->stored_bytes() < all - all / 16;
}

}  // namespace

bool BlockCache::contains(const BlockAddress& address) const {
  const Index::Lock lock(index_);
  const EntryPointer entry = index_.entry_at(address);
  return entry && entry->present();
}

bool BlockCache::has_seen(const BlockAddress& address) const {
  const Index::Lock lock(index_);
  return index_.entry_at(address) != nullptr;
}

BlockHistory BlockCache::history(const BlockAddress& address) const {
  const Index::Lock lock(index_);
  const DatasetState* dataset = index_.dataset_at(address);
  const EntryPointer entry = index_.entry_at(address);
  const bool present = entry && entry->present();
  if (!present && !address.dataset && dataset != nullptr) {
    check_takes_puts(*dataset, address.id);
  }
  return {.present = present,
          .dataset_exists = dataset != nullptr,
          .last_use = entry ? entry->last_use : 0};
}

Pinned BlockCache::insert(const BlockAddress& address, NewBlock& block) {
  // Listeners hear of it once the caller has let go of its pin, or has let waiters have it.
  const Index::Lock lock(index_, Events::leave_queued);
  index_.check_open();
  const BlockId& id = address.id;
  EntryPointer entry = index_.entry_at(address);
  if (entry && entry->present()) {
    return {};
  }
  if (entry && block.computed && entry->rows != block.rows) {
    fail(ErrorCode::lost, block_name(id), " was lost, and computing it again gave ", block.rows,
         " rows instead of ", entry->rows, "; its function must give the same records each time");
  }
  const DatasetPointer dataset =
      address.dataset ? address.dataset : dataset_for_put(id, block.level);
  if (block.schema) {
    dataset->types.add(id, *block.schema, block.blank, dataset->loose);
  }
  if (!entry) {
    entry = std::make_shared<BlockEntry>(dataset, id.partition);
    dataset->entries.emplace(id.partition, entry);
    dataset->partitions = std::max(dataset->partitions, id.partition + 1);
  }
  fill(*entry, block, address.room_in_pass);
  if (entry->spilled_early) {
    index_.tally(*dataset, &Usage::spills);
  }
  if (block.computed) {
    index_.tally(*dataset, &Usage::computations);
  }
  index_.announce_stored(*entry);
  return pin_entry(entry, Access::copy);
}

DatasetPointer BlockCache::dataset_for_put(const BlockId& id, Level level) {
  if (const auto found = index_.names.find(id.dataset); found != index_.names.end()) {
    check_takes_puts(*found->second, id);
    return found->second;
  }
  auto dataset = std::make_shared<DatasetState>(id.dataset, level, true);
  dataset->stage = DatasetState::Stage::published;
  index_.datasets.insert(dataset);
  index_.names.emplace(id.dataset, dataset);
  return dataset;
}

void BlockCache::fill(BlockEntry& entry, NewBlock& block, std::uint64_t room_in_pass) {
  const bool saved = block.file && block.file->saved();
  const std::uint64_t bytes = block.data ? block.data->bytes() : block.file->size();
  const Residency::Change change(index_.residency, entry);
  entry.make(first_move(block));
  entry.data = std::move(block.data);
  entry.file = std::move(block.file);
  entry.charge = std::move(block.charge);
  if (std::exchange(entry.rows, block.rows) != block.rows) {
    entry.dataset->first_rows.reset();
  }
  entry.level = block.level;
  entry.computed_for_caller = block.computed && entry.dataset->loose;
  entry.spilled_early = !entry.data && !saved && block.level == Level::memory_and_disk;
  if (!saved) {
    // There is no telling how long a draft will get.
    const bool in_draft = entry.dataset->stage == DatasetState::Stage::draft;
    index_.residency.record_write(entry, in_draft || bytes > room_in_pass);
  }
}

void BlockCache::record_computation(BlockEntry& entry, std::chrono::nanoseconds time) {
  const Index::Lock lock(index_);
  if (entry.present()) {
    const Residency::Change change(index_.residency, entry);
    index_.residency.costs().record_computation(entry, time, entry.size());
  }
}

bool BlockCache::remove(const BlockId& id) {
  const Index::Lock lock(index_, Events::deliver);
  const EntryPointer entry = index_.entry_at({id});
  if (!entry) {
    return false;
  }
  const bool present = entry->present();
  const DatasetPointer dataset = entry->dataset;
  if (present) {
    index_.announce(BlockEvent::Kind::removed, *entry);
  }
  if (dataset->loose) {
    index_.erase(entry);
    // While it remembers a dropped block, reading it must be an error and not a short answer.
    if (dataset->entries.empty()) {
      index_.retire(dataset);
    }
  } else if (entry->holds != 0) {
    // The holds keep the old entry, and a new one remembers the rows.
    auto successor = std::make_shared<BlockEntry>(dataset, id.partition);
    successor->rows = entry->rows;
    successor->level = entry->level;
    index_.erase(entry);
    dataset->entries.emplace(id.partition, std::move(successor));
  } else if (present) {
    index_.empty(*entry, Move::drop);
  }
  return present;
}

Pinned BlockCache::pin(const BlockAddress& address, Access access) {
  const Index::Lock lock(index_);
  index_.check_open();
  if (const EntryPointer entry = index_.entry_at(address); entry && entry->present()) {
    return pin_entry(entry, access, entry->size() > address.room_in_pass);
  }
  if (access != Access::read_again && access != Access::copy) {
    ++index_.totals.misses;
    if (DatasetState* dataset = index_.dataset_at(address)) {
      ++dataset->usage.misses;
    }
  }
  return {};
}

Pinned BlockCache::pin(const EntryPointer& entry) {
  const Index::Lock lock(index_);
  index_.check_open();
  return entry->present() ? pin_entry(entry, Access::copy) : Pinned{};
}

Pinned BlockCache::pin_entry(const EntryPointer& entry, Access access, bool in_long_pass) {
  const Residency::Change change(index_.residency, *entry);
  ++entry->pins;
  index_.tally(*entry->dataset, &Usage::pins);
  Pinned pinned{.entry = entry,
                .data = entry->data,
                .file = entry->data ? nullptr : entry->file,
                .parts = entry->parts,
                .index_bytes = entry->data ? entry->charge.bytes() : 0};
  if (access != Access::copy) {
    begin_read(*entry, access, in_long_pass, pinned);
  }
  return pinned;
}

void BlockCache::begin_read(BlockEntry& entry, Access access, bool in_long_pass, Pinned& pinned) {
  pinned.counted_later = entry.parts != nullptr;
  if (!pinned.counted_later) {
    index_.tally(*entry.dataset, entry.data ? &Usage::hits : &Usage::disk_hits);
  }
  if (access == Access::narrow && is_judged_by_columns(entry)) {
    pinned.narrow_since = index_.residency.tick();
    if (entry.column_reads) {
      pinned.column_reads = *entry.column_reads;
    }
  } else if (entry.data) {
    index_.residency.record_read(entry, in_long_pass);
  } else if (access != Access::metadata) {
    // A saved block's first read may well be its last.
    const bool used_before = entry.last_use != 0;
    const Bid bid = index_.residency.record_read(entry, in_long_pass);
    if (used_before && entry.level != Level::disk_only && entry.state == BlockState::on_disk) {
      entry.make(Move::begin_promotion);
      pinned.promotion = bid;
    }
  }
}

NewBlock BlockCache::peek(const BlockAddress& address) const {
  const Index::Lock lock(index_);
  const EntryPointer entry = index_.entry_at(address);
  return entry ? NewBlock{.data = entry->data, .file = entry->file, .rows = entry->rows}
               : NewBlock{};
}

void BlockCache::unpin(const EntryPointer& entry) {
  unpin({.entry = entry}, {}, false);
}

void BlockCache::unpin(const Pinned& pinned, const NarrowRead& read, bool opened_file) {
  const Index::Lock lock(index_, Events::deliver);
  BlockEntry& entry = *pinned.entry;
  {
    const Residency::Change change(index_.residency, entry);
    --entry.pins;
    --entry.dataset->usage.pins;
    --index_.totals.pins;
    if (pinned.counted_later) {
      index_.tally(*entry.dataset, opened_file ? &Usage::disk_hits : &Usage::hits);
    }
    if (pinned.narrow_since != 0) {
      end_narrow_read(entry, pinned.narrow_since, read);
    } else if (entry.data) {
      index_.residency.record_release(entry);
    } else if (entry.parts) {
      entry.standing = Standing::partly_used;
    }
  }
  index_.settle(pinned.entry);
}

void BlockCache::end_narrow_read(BlockEntry& entry, std::uint64_t began, const NarrowRead& read) {
  if (read.columns_from_file != 0 && !entry.column_reads) {
    entry.column_reads.reset(new (std::nothrow) ColumnReads{});  // the pin must end regardless
  }
  for (std::size_t slot = 0; entry.column_reads && slot < entry.column_reads->size(); ++slot) {
    if ((read.columns_from_file >> slot & 1U) != 0) {
      (*entry.column_reads)[slot] = began;
    }
  }
  if (entry.data || entry.parts) {
    index_.residency.record_narrow_read(entry, read.used_in_memory);
  }
  // Its own columns could not make way while it was pinned.
  if (entry.last_use < read.refused) {
    index_.discard(std::move(entry.parts));
  }
}

std::shared_ptr<KeptParts> BlockCache::share_parts(const Pinned& pinned,
                                                   std::shared_ptr<KeptParts> parts) {
  const Index::Lock lock(index_);
  BlockEntry& entry = *pinned.entry;
  if (entry.data || entry.file != pinned.file) {
    return parts;
  }
  if (entry.parts) {
    index_.discard(std::move(parts));
  } else {
    const Residency::Change change(index_.residency, entry);
    entry.parts = std::move(parts);
  }
  return entry.parts;
}

// A spill file that no other process reads is not kept beside the copy in memory, so `disk_limit`
// serves blocks that need it.
std::uint32_t BlockCache::end_promotion(const Pinned& pinned, std::shared_ptr<const BlockData> data,
                                        std::chrono::nanoseconds time) {
  const Index::Lock lock(index_, Events::deliver);
  BlockEntry& entry = *pinned.entry;
  // It may have been removed meanwhile, or given another file.
  const bool is_same = entry.state == BlockState::promoting && entry.file == pinned.file;
  const bool promoted = is_same && data;
  if (is_same) {
    const Residency::Change change(index_.residency, entry);
    entry.make(Move::stay_on_disk);
    if (promoted) {
      entry.make(Move::enter_memory);
      entry.data = data;
      index_.discard(std::move(entry.parts));
      if (!entry.file->saved() && !entry.file->may_be_inherited() && !entry.dataset->shared) {
        index_.discard(std::move(entry.file));
      }
    }
  }
  index_.discard(std::move(data));
  if (!promoted) {
    return 0;
  }
  index_.residency.costs().record_reload(time, entry.bytes);
  index_.tally(*entry.dataset, &Usage::promotions);
  index_.announce(BlockEvent::Kind::promoted, entry);
  return entry.charge.bytes();
}

// An only copy is kept through an error that may pass. So is a saved file, which its owner may
// restore, and whose name each error should give.
bool BlockCache::report_failure(const EntryPointer& entry, const BlockFile& file, bool for_good) {
  const Index::Lock lock(index_, Events::deliver);
  if (entry->file.get() != &file || entry->data) {
    return true;
  }
  const bool replaceable = entry->recomputable() && entry->holds == 0;
  if (!entry->in_dataset() || !(replaceable || (for_good && !file.saved()))) {
    return false;
  }
  if (entry->dataset->shared) {
    entry->dataset->shared->damaged = true;
  }
  index_.drop(entry);
  return true;
}

}  // namespace colstash::detail
