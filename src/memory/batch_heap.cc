#include "memory/batch_heap.h"

#include <algorithm>
#include <new>

#include "colstash/memory.h"
#include "memory/backend.h"
#include "memory/pages.h"
#include "memory/sanitizer.h"

namespace colstash::detail {
namespace {

constexpr Region::Run kHeader{0, Region::kUnit};

// The default allocator packs smaller buffers better, and has huge pages for larger ones.
bool suits_region(std::size_t bytes) noexcept {
  return !kAddressSanitizer && bytes > Region::kUnit / 8 * 5 && bytes <= Region::kSize / 4 * 3;
}

// The system's pages may be larger than a unit.
void discard_run(std::byte* start, Region::Run run) noexcept {
  const std::size_t begin = round_up(run.offset, page_size());
  const std::size_t end = (run.offset + run.size) / page_size() * page_size();
  if (begin < end) {
    discard_pages(start + begin, end - begin);
  }
}

void discard_gaps(std::byte* start, const Region& region) noexcept {
  allow_huge_pages(start, Region::kSize, false);
  for (auto gap = region.next_free(0); gap.size != 0;
       gap = region.next_free(gap.offset + gap.size)) {
    discard_run(start, gap);
  }
}

}  // namespace

BatchHeap& BatchHeap::instance() noexcept {
  // A consumer may release a batch from a static destructor.
  alignas(BatchHeap) static std::array<std::byte, sizeof(BatchHeap)> storage;
  static BatchHeap& heap = *new (storage.data()) BatchHeap;
  return heap;
}

std::size_t BatchHeap::allowance_for(std::uint64_t limit) noexcept {
  return std::clamp<std::uint64_t>(limit / 8, kLeastAllowance, kMostAllowance);
}

void* BatchHeap::allocate(std::size_t bytes) noexcept {
  if (!suits_region(bytes)) {
    return default_allocator()->allocate(bytes);
  }
  const std::size_t size = round_up(bytes, Region::kUnit);
  void* memory = reuse(size);
  return memory != nullptr ? memory : cut_from_new_mapping(size);
}

void BatchHeap::deallocate(void* memory, std::size_t bytes) noexcept {
  if (!suits_region(bytes)) {
    default_allocator()->deallocate(memory, bytes);
    return;
  }
  const Region::Run run{reinterpret_cast<std::uintptr_t>(memory) % Region::kSize,
                        round_up(bytes, Region::kUnit)};
  std::byte* start = static_cast<std::byte*>(memory) - run.offset;
  const Place mapping = *reinterpret_cast<Place*>(start);

  std::unique_lock lock(allocator_mutex());
  if (mapping->retired) {
    lock.unlock();
    discard_run(start, run);
    finish_with(mapping, run);
    return;
  }
  mapping->region.give_back(run);
  idle_ += run.size;
  open_.splice(open_.begin(), open_, mapping);
  bool too_much = idle_ > allowance_;
  lock.unlock();
  while (too_much) {
    too_much = retire_one();
  }
}

void BatchHeap::set_allowance(std::size_t bytes) noexcept {
  {
    const std::scoped_lock lock(allocator_mutex());
    allowance_ = bytes;
  }
  while (retire_one()) {
  }
}

// Looks at only a few mappings, so that the time does not grow with what consumers hold.
void* BatchHeap::reuse(std::size_t size) noexcept {
  constexpr std::size_t kTries = 8;
  const std::scoped_lock lock(allocator_mutex());
  for (std::size_t tries = std::min(kTries, open_.size()); tries > 0; --tries) {
    if (void* memory = cut(open_.front(), size)) {
      return memory;
    }
    open_.splice(open_.end(), open_, open_.begin());
  }
  return nullptr;
}

void* BatchHeap::cut_from_new_mapping(std::size_t size) noexcept {
  std::list<Mapping> added;
  try {
    added.emplace_back();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
  Mapping& mapping = added.front();
  mapping.start = static_cast<std::byte*>(map_pages(Region::kSize, Region::kSize));
  if (mapping.start == nullptr) {
    return nullptr;
  }
  allow_huge_pages(mapping.start, Region::kSize, true);
  new (mapping.start) Place(added.begin());

  const std::scoped_lock lock(allocator_mutex());
  open_.splice(open_.begin(), added);
  cut(mapping, kHeader.size);
  return cut(mapping, size);
}

void* BatchHeap::cut(Mapping& mapping, std::size_t size) noexcept {
  idle_ -= mapping.region.idle();
  const std::optional<std::size_t> offset = mapping.region.take(size);
  idle_ += mapping.region.idle();
  return offset ? mapping.start + *offset : nullptr;
}

// Gaps are spared for longer than empty mappings, since discarding them breaks up huge pages, and
// the buffers around them are usually about to be freed too.
bool BatchHeap::retire_one() noexcept {
  std::unique_lock lock(allocator_mutex());
  if (idle_ <= allowance_) {
    return false;
  }
  const auto is_empty = [](const Mapping& open) { return open.region.taken() == kHeader.size; };
  auto mapping = std::ranges::find_if(open_, is_empty);
  if (mapping == open_.end()) {
    if (idle_ <= allowance_ + kMostInGaps) {
      return false;
    }
    mapping =
        std::ranges::max_element(open_, {}, [](const Mapping& open) { return open.region.idle(); });
  }
  idle_ -= mapping->region.idle();
  mapping->retired = true;
  retired_.splice(retired_.end(), open_, mapping);
  const Mapping snapshot = *mapping;
  lock.unlock();

  if (!is_empty(snapshot)) {
    discard_gaps(snapshot.start, snapshot.region);
  }
  finish_with(mapping, kHeader);  // until now, no other thread's buffer could be the last
  return true;
}

// Gives a run back to a retired mapping, which goes with its last.
void BatchHeap::finish_with(Place mapping, Region::Run run) noexcept {
  std::list<Mapping> finished;
  {
    const std::scoped_lock lock(allocator_mutex());
    mapping->region.give_back(run);
    if (mapping->region.taken() != 0) {
      return;
    }
    finished.splice(finished.end(), retired_, mapping);
  }
  unmap_pages(mapping->start, Region::kSize);
}

}  // namespace colstash::detail
