#include "memory/slabs.h"

#include <bit>
#include <cstdint>
#include <new>
#include <utility>

namespace colstash::detail {
namespace {

constexpr std::size_t kMostSlots = 1024;
static_assert(kLargestSlab <= kMostSlots * kSmallestPagedClass);
constexpr std::size_t kSlotsInWord = 64;

}  // namespace

// Sits at the start of its slab. Slots are counted back from the end, which keeps them aligned.
struct Slabs::Slab {
  std::size_t slots = 0;
  std::size_t taken = 0;
  Slab* previous = nullptr;
  Slab* next = nullptr;
  std::array<std::uint64_t, kMostSlots / kSlotsInWord> taken_bits{};
};

Slabs::Slabs(std::unique_ptr<Backend> source, std::size_t slab_size) noexcept
    : source_(std::move(source)), slab_size_(slab_size) {}

Slabs::~Slabs() {
  for (Slab* slab : with_room_) {
    while (slab != nullptr) {
      source_->release(std::exchange(slab, slab->next), slab_size_);
    }
  }
}

void* Slabs::acquire(std::size_t size, std::size_t alignment) noexcept {
  if (!serves(size)) {
    return source_->acquire(size, alignment);
  }
  {
    const std::scoped_lock lock(allocator_mutex());
    if (Slab* slab = with_room_[class_index(size)]) {
      return take_slot(*slab, size);
    }
  }
  void* memory = source_->acquire(slab_size_, slab_size_);
  if (memory == nullptr) {
    return nullptr;
  }
  Slab* slab = new (memory) Slab{.slots = (slab_size_ - sizeof(Slab)) / size};
  const std::scoped_lock lock(allocator_mutex());
  link(*slab, size);
  return take_slot(*slab, size);
}

void Slabs::release(void* memory, std::size_t size) noexcept {
  if (!serves(size)) {
    source_->release(memory, size);
    return;
  }
  if (size >= kSmallestPagedClass) {
    discard_pages(memory, size);
  }
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(memory) & (slab_size_ - 1);
  Slab& slab = *reinterpret_cast<Slab*>(static_cast<std::byte*>(memory) - offset);
  const std::size_t slot = ((slab_size_ - offset) / size) - 1;
  {
    const std::scoped_lock lock(allocator_mutex());
    if (slab.taken == slab.slots) {
      link(slab, size);
    }
    slab.taken_bits[slot / kSlotsInWord] &= ~(std::uint64_t{1} << (slot % kSlotsInWord));
    --slab.taken;
    // A class keeps its last slab, so that one slot taken and freed in a loop costs no system call.
    if (slab.taken != 0 || (slab.previous == nullptr && slab.next == nullptr)) {
      return;
    }
    unlink(slab, size);
  }
  source_->release(&slab, slab_size_);
}

void* Slabs::take_slot(Slab& slab, std::size_t size) noexcept {
  std::size_t word = 0;
  while (~slab.taken_bits[word] == 0) {
    ++word;
  }
  const auto bit = static_cast<std::size_t>(std::countr_one(slab.taken_bits[word]));
  slab.taken_bits[word] |= std::uint64_t{1} << bit;
  if (++slab.taken == slab.slots) {
    unlink(slab, size);
  }
  const std::size_t slot = (word * kSlotsInWord) + bit;
  return reinterpret_cast<std::byte*>(&slab) + slab_size_ - ((slot + 1) * size);
}

void Slabs::link(Slab& slab, std::size_t size) noexcept {
  slab.previous = nullptr;
  slab.next = std::exchange(with_room_[class_index(size)], &slab);
  if (slab.next != nullptr) {
    slab.next->previous = &slab;
  }
}

void Slabs::unlink(Slab& slab, std::size_t size) noexcept {
  (slab.previous != nullptr ? slab.previous->next : with_room_[class_index(size)]) = slab.next;
  if (slab.next != nullptr) {
    slab.next->previous = slab.previous;
  }
}

// Slots that are not whole pages cannot be discarded one by one, so their slabs are small: they are
// themselves slots of the large slabs.
std::unique_ptr<Backend> with_slabs(std::unique_ptr<Backend> source) {
  auto paged = std::make_unique<Slabs>(std::move(source), kLargestSlab);
  return std::make_unique<Slabs>(std::move(paged), kMostSlots * Allocator::kAlignment);
}

}  // namespace colstash::detail
