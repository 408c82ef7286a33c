#include "blockstore/cache/saved_copies.h"

#include <algorithm>

namespace colstash::detail {
namespace {

// A promotion was of the old file, and a block that was passing now has one that lasts.
void note_new_file(BlockEntry& entry) COLSTASH_LOCKED {
  if (entry.state == BlockState::promoting || entry.state == BlockState::passing) {
    entry.make(Move::stay_on_disk);
  }
}

}  // namespace

void SavedCopies::hold(BlockEntry& entry) {
  const Index::Lock lock(index_);
  const Residency::Change change(index_.residency, entry);
  ++entry.holds;
  ++entry.dataset->leases;
}

void SavedCopies::end_hold(const EntryPointer& entry) {
  const Index::Lock lock(index_, Events::deliver);
  {
    const Residency::Change change(index_.residency, *entry);
    --entry->holds;
  }
  index_.settle(entry);
  index_.end_lease(entry->dataset);
}

void SavedCopies::back_with(BlockEntry& entry, std::shared_ptr<const BlockFile> file) {
  const Index::Lock lock(index_, Events::deliver);
  if (entry.present()) {
    const Residency::Change change(index_.residency, entry);
    entry.file.swap(file);
    note_new_file(entry);
  }
  index_.release_file(entry, std::move(file));
}

void SavedCopies::add_copy(BlockEntry& entry, std::shared_ptr<const BlockFile> file) {
  const Index::Lock lock(index_);
  if (entry.data) {
    const Residency::Change change(index_.residency, entry);
    entry.file.swap(file);
  }
  index_.discard(std::move(file));
}

void SavedCopies::keep(BlockEntry& entry) {
  const Index::Lock lock(index_);
  const Residency::Change change(index_.residency, entry);
  entry.level = std::max(entry.level, Level::memory_and_disk);
  if (entry.state == BlockState::passing) {
    entry.make(Move::stay_on_disk);
  }
}

std::vector<std::pair<EntryPointer, std::shared_ptr<const BlockFile>>> SavedCopies::list() const {
  const Index::Lock lock(index_);
  std::vector<std::pair<EntryPointer, std::shared_ptr<const BlockFile>>> saved;
  for (const DatasetPointer& dataset : index_.datasets) {
    for (const auto& [partition, entry] : dataset->entries) {
      if (entry->file && entry->file->saved()) {
        saved.emplace_back(entry, entry->file);
      }
    }
  }
  return saved;
}

bool SavedCopies::replace(BlockEntry& entry, const BlockFile& saved, NewBlock& copy) {
  const Index::Lock lock(index_, Events::deliver);
  if (entry.file.get() != &saved) {
    return true;
  }
  if (!entry.data && !copy.data && !copy.file) {
    return false;
  }
  const Residency::Change change(index_.residency, entry);
  index_.discard(std::move(entry.file));
  index_.discard(std::move(entry.parts));
  if (!entry.data) {
    entry.data = std::move(copy.data);
    entry.file = std::move(copy.file);
    note_new_file(entry);
    if (entry.data && entry.in_dataset()) {
      entry.make(Move::enter_memory);
    }
  }
  entry.level = std::max(entry.level, Level::memory_and_disk);
  return true;
}

void SavedCopies::give_up(const EntryPointer& entry, const BlockFile& file) {
  const Index::Lock lock(index_, Events::deliver);
  if (entry->file.get() == &file && !entry->data) {
    index_.drop(entry);
  }
}

}  // namespace colstash::detail
