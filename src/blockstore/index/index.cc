#include "blockstore/index/index.h"

#include <utility>

#include "blockstore/tasks/lifetime.h"

namespace colstash::detail {
namespace {

using Stage = DatasetState::Stage;

// The history of dropped blocks is not charged, so it is bounded.
constexpr std::size_t kFewestRemembered = 4096;
constexpr std::size_t kPresentForEachRemembered = 4;

}  // namespace

Index::Lock::~Lock() {
  {
    const auto objects = std::exchange(index_.discarded_, {});
    const auto charges = std::exchange(index_.discarded_charges_, {});
    lock_.unlock();
  }
  if (events_ == Events::deliver) {
    index_.events_.deliver();
  }
}

void Index::check_open() const {
  if (closed_) {
    fail_closed();
  }
}

DatasetState* Index::named(std::string_view name) const {
  const auto found = names.find(name);
  return found == names.end() ? nullptr : found->second.get();
}

DatasetState* Index::dataset_at(const BlockAddress& address) const {
  return address.dataset ? address.dataset.get() : named(address.id.dataset);
}

EntryPointer Index::entry_at(const BlockAddress& address) const {
  const DatasetState* dataset = dataset_at(address);
  if (dataset == nullptr) {
    return nullptr;
  }
  const auto found = dataset->entries.find(address.id.partition);
  return found == dataset->entries.end() ? nullptr : found->second;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the caller's may be the one that is erased
void Index::retire(DatasetPointer dataset) {
  if (dataset->stage == Stage::published) {
    if (events_.has_listeners()) {
      for (const EntryPointer& entry : dataset->entries_in_order()) {
        if (entry->present()) {
          announce(BlockEvent::Kind::removed, *entry);
        }
      }
    }
    names.erase(dataset->name);
  }
  dataset->stage = Stage::retired;
  if (dataset->leases == 0) {
    clear(dataset);
  }
}

void Index::end_lease(const DatasetPointer& dataset) {
  if (--dataset->leases == 0 && dataset->stage == Stage::retired) {
    clear(dataset);
  }
}

void Index::close() {
  closed_ = true;
  while (!datasets.empty()) {
    const DatasetPointer dataset = *datasets.begin();
    dataset->stage = Stage::retired;
    clear(dataset);
  }
  names.clear();
  remembered_.clear();
}

void Index::clear(const DatasetPointer& dataset) {
  discard(dataset);
  while (!dataset->entries.empty()) {
    erase(dataset->entries.begin()->second);
  }
  dataset->entries.rehash(0);
  discard(std::move(dataset->recipe));
  discard(std::move(dataset->lender));
  discard(std::move(dataset->shared));
  for (std::shared_ptr<const BlockFile>& file : std::exchange(dataset->inherited_files, {})) {
    discard(std::move(file));
  }
  datasets.erase(dataset);
}

void Index::erase(EntryPointer entry) {
  if (entry->holds != 0 && entry->present() && !closed_) {
    const Residency::Change change(residency, *entry);
    entry->make(Move::orphan);
  } else {
    empty(*entry, Move::remove);
  }
  entry->dataset->first_rows.reset();
  entry->dataset->judged_text.reset();
  entry->dataset->entries.erase(entry->partition);
  discard(std::move(entry));
}

void Index::empty(BlockEntry& entry, Move move) {
  const Residency::Change change(residency, entry);
  entry.make(move);
  if (entry.present()) {
    discard(std::move(entry.data));
    discard(std::move(entry.file));
    discard(std::move(entry.parts));
    discarded_charges_.push_back(std::move(entry.charge));
  }
}

void Index::drop(const EntryPointer& entry) {
  empty(*entry, entry->in_dataset() ? Move::drop : Move::remove);
  tally(*entry->dataset, &Usage::drops);
  announce(BlockEvent::Kind::dropped, *entry);
  if (entry->dataset->loose) {
    remember(entry);
  }
}

void Index::settle(const EntryPointer& entry) {
  if (entry->holds != 0) {
    return;
  }
  if (entry->state == BlockState::orphaned) {
    empty(*entry, Move::remove);
  } else if (entry->state == BlockState::passing && entry->pins == 0) {
    drop(entry);
  }
}

void Index::remember(const EntryPointer& entry) {
  remembered_.push_back(entry);
  while (remembered_.size() >
         kFewestRemembered + (residency.blocks() / kPresentForEachRemembered)) {
    const EntryPointer oldest = remembered_.front().lock();
    remembered_.pop_front();
    if (oldest && oldest->state == BlockState::absent) {
      erase(oldest);
      if (oldest->dataset->entries.empty()) {
        retire(oldest->dataset);
      }
    }
  }
}

void Index::tally(DatasetState& dataset, std::uint64_t Usage::* counter) {
  ++(totals.*counter);
  ++(dataset.usage.*counter);
}

void Index::announce(BlockEvent::Kind kind, const BlockEntry& entry) {
  const bool visible = entry.dataset->stage == Stage::published && entry.in_dataset();
  if (!visible || !events_.has_listeners()) {
    return;
  }
  BlockEvent event{.kind = kind, .block = entry.info()};
  if (kind == BlockEvent::Kind::removed) {
    event.block.location = Location::absent;
    event.block.bytes = 0;
  }
  events_.post(std::move(event));
}

void Index::announce_stored(const BlockEntry& entry) {
  announce(BlockEvent::Kind::stored, entry);
  if (entry.spilled_early && !entry.data) {
    announce(BlockEvent::Kind::spilled, entry);
  }
}

void Index::release_file(const BlockEntry& entry, std::shared_ptr<const BlockFile> file) {
  if (file && file->may_be_inherited() && entry.in_dataset()) {
    entry.dataset->inherited_files.push_back(std::move(file));
  } else {
    discard(std::move(file));
  }
}

void Index::discard(std::shared_ptr<const void> object) {
  if (object) {
    discarded_.push_back(std::move(object));
  }
}

}  // namespace colstash::detail
