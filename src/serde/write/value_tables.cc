#include "serde/write/value_tables.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "serde/format/checksum.h"

namespace colstash::detail {
namespace {

// Of a very long value, only its size, its ends and its middle are hashed.
std::uint64_t glance_at(std::string_view value) {
  constexpr std::size_t kWindow = 512;
  const Bytes bytes = std::as_bytes(std::span(value));
  if (bytes.size() <= 4 * kWindow) {
    return checksum(bytes);
  }
  return bytes.size() + checksum(bytes.first(kWindow)) +
         3 * checksum(bytes.subspan(bytes.size() / 2, kWindow)) + 5 * checksum(bytes.last(kWindow));
}

std::size_t capacity_of(std::size_t slots) {
  return slots / 4 * 3;
}

}  // namespace

// Growing forgets, so it waits until that is well worth it.
SeenValues::SeenValues(Buffer& tags, std::size_t most_bytes) : tags_(tags) {
  const std::size_t size = std::bit_floor(most_bytes);
  if (size >= 4 * tags_.size()) {
    tags_.reset();
    std::memset(tags_.extend(size), 0, size);
  }
}

bool SeenValues::add(std::uint64_t column, std::string_view value) {
  const std::uint64_t hash = glance_at(value) + column;
  const auto tag = static_cast<std::uint32_t>(hash >> 32) | 1;
  const std::size_t slot = hash & (tags_.size() / sizeof tag - 1);
  return std::exchange(tags_.data<std::uint32_t>()[slot], tag) == tag;
}

std::size_t StoredValues::slot_of(const Fingerprint& value) const {
  const auto* slots = slots_.data<Slot>();
  const std::size_t mask = slot_count() - 1;
  std::size_t slot = value[0] & mask;
  while (slots[slot].place.segment != kEmpty && slots[slot].value != value) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

std::optional<ValuePlace> StoredValues::find(const Fingerprint& value) const {
  if (count_ == 0) {
    return std::nullopt;
  }
  const ValuePlace place = slots_.data<Slot>()[slot_of(value)].place;
  return place.segment == kEmpty ? std::nullopt : std::optional(place);
}

std::size_t StoredValues::make_room(std::size_t count, std::size_t most_bytes) {
  const std::size_t slots = std::min(std::bit_ceil((count_ + count) / 3 * 4 + 4),
                                     std::bit_floor(most_bytes / sizeof(Slot)));
  if (slots > slot_count()) {
    StoredValues larger(slots_.reservation());
    larger.clear(slots);
    for (const Slot& slot : slots_.view<Slot>()) {
      if (slot.place.segment != kEmpty) {
        larger.put(slot.value, slot.place);
      }
    }
    *this = std::move(larger);
  }
  if (count_ + count > capacity_of(slot_count())) {
    clear(slot_count());
  }
  return std::min(count, capacity_of(slot_count()));
}

void StoredValues::put(const Fingerprint& value, ValuePlace place) {
  Slot& slot = slots_.data<Slot>()[slot_of(value)];
  count_ += slot.place.segment == kEmpty ? 1 : 0;
  slot = {value, place};
}

void StoredValues::clear(std::size_t slots) {
  slots_.resize(slots * sizeof(Slot));
  std::fill_n(slots_.data<Slot>(), slots, Slot());
  count_ = 0;
}

void StoredValues::reset() noexcept {
  slots_.reset();
  count_ = 0;
}

}  // namespace colstash::detail
