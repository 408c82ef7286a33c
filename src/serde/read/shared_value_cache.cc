#include "serde/read/shared_value_cache.h"

#include <algorithm>

namespace colstash::detail {
namespace {

std::uint64_t most_bytes(const Memory& memory) {
  constexpr std::uint64_t kMost = std::uint64_t{64} << 20;
  return memory.manager ? std::min(memory.manager->limit() / 8, kMost) : kMost;
}

}  // namespace

SharedValueCache::Pointer SharedValueCache::find(std::uint64_t id) {
  const std::lock_guard lock(mutex_);
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) {
    return nullptr;
  }
  by_use_.splice(by_use_.end(), by_use_, found->second);
  return *found->second;
}

std::shared_ptr<SharedValues> SharedValueCache::make_room(std::uint64_t id, std::uint64_t bytes,
                                                          Memory memory) {
  const std::uint64_t most = most_bytes(memory);
  if (bytes > most || !shrink_to(most - bytes)) {
    return nullptr;
  }
  auto values = std::make_shared<SharedValues>(id, bytes, std::move(memory));
  return values->reservation.hold(bytes) ? values : nullptr;
}

bool SharedValueCache::shrink_to(std::uint64_t bytes) {
  std::list<Pointer> dropped;  // freed after the lock, since that calls the host's manager
  const std::lock_guard lock(mutex_);
  // Those that a reader holds are among the latest, and dropping one would free nothing.
  while (bytes_ > bytes && by_use_.front().use_count() == 1) {
    bytes_ -= by_use_.front()->bytes;
    by_id_.erase(by_use_.front()->id);
    dropped.splice(dropped.end(), by_use_, by_use_.begin());
  }
  return bytes_ <= bytes;
}

SharedValueCache::Pointer SharedValueCache::add(Pointer values) {
  std::list<Pointer> added{values};
  const std::lock_guard lock(mutex_);
  notes_[values->id].spent = 0;
  if (const auto [place, is_new] = by_id_.try_emplace(values->id, added.begin()); !is_new) {
    return *place->second;
  }
  by_use_.splice(by_use_.end(), added);
  bytes_ += values->bytes;
  return values;
}

std::uint64_t SharedValueCache::spend(std::uint64_t id, std::uint64_t cost) {
  const std::lock_guard lock(mutex_);
  return notes_[id].spent += cost;
}

bool SharedValueCache::is_validated(std::uint64_t id) {
  const std::lock_guard lock(mutex_);
  return notes_[id].validated;
}

void SharedValueCache::note_validated(std::uint64_t id) {
  const std::lock_guard lock(mutex_);
  notes_[id].validated = true;
}

}  // namespace colstash::detail
