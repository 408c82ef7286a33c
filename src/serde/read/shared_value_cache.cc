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

SharedValueCache::Pointer SharedValueCache::add(Pointer values) {
  const std::uint64_t most = most_bytes(values->reservation.memory());
  std::list<Pointer> added{values};
  std::list<Pointer> dropped;  // freed after the lock, since that calls the host's manager
  const std::lock_guard lock(mutex_);
  if (const auto [place, is_new] = by_id_.try_emplace(values->id, added.begin()); !is_new) {
    return *place->second;
  }
  by_use_.splice(by_use_.end(), added);
  bytes_ += values->reservation.in_use();
  // Those that a reader holds are among the latest, and dropping one would free nothing.
  while (bytes_ > most && by_use_.front().use_count() == 1) {
    bytes_ -= by_use_.front()->reservation.in_use();
    by_id_.erase(by_use_.front()->id);
    dropped.splice(dropped.end(), by_use_, by_use_.begin());
  }
  return values;
}

}  // namespace colstash::detail
