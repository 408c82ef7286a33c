#include "memory/extent_list.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "colstash/detail/buffer.h"
#include "memory/pages.h"
#include "memory/refusals.h"
#include "memory/size_classes.h"

namespace colstash::detail {
namespace {

// A smaller block would probably leave most of a huge page unused, having paid to clear it.
constexpr std::size_t kHugePagesFrom = std::size_t{1} << 20;
constexpr std::size_t kLargestStep = std::size_t{8} << 20;
constexpr std::uint64_t kStepsInLimit = 32;
// One page is a small share of this many, so finish() gains nothing by merging further.
constexpr std::size_t kMergedPages = 256;

struct Extent {
  std::uint64_t offset = 0;  // of its first piece
  std::byte* data = nullptr;
  std::size_t allocated = 0;
  std::size_t used = 0;
  std::size_t charged = 0;

  std::uint64_t end() const { return offset + used; }
  std::size_t room() const { return allocated - used; }
};

// Of a run of extents. The margin that readers may touch is needed, and so is not padding.
std::uint64_t padding_of(std::span<const Extent> extents) {
  std::uint64_t padding = 0;
  for (const Extent& extent : extents) {
    padding += extent.charged - extent.used;
  }
  return padding - Buffer::kPadding;
}

std::uint64_t bytes_in(std::span<const Extent> extents) {
  return extents.back().end() - extents.front().offset;
}

// Whether so few bytes can be allocated without rounding up to a page.
bool is_tiny(std::uint64_t bytes) {
  return bytes < std::max(page_size(), kSmallestPagedClass);
}

// Whether one exact extent would be worth the copy. A page's remainder cannot be avoided.
bool is_wasteful(std::span<const Extent> run) {
  const std::uint64_t bytes = bytes_in(run);
  const std::size_t unavoidable = is_tiny(bytes) ? Allocator::kAlignment : page_size();
  return padding_of(run) >= std::max<std::uint64_t>(bytes / 200, unavoidable);
}

}  // namespace

class ExtentList::State {
 public:
  explicit State(Memory memory) : memory_(std::move(memory)) {
    if (!memory_.allocator) {
      memory_.allocator = default_allocator();
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    release_before(size_);
    release(charged_);
  }

  void append(std::span<const std::byte> piece) {
    const std::size_t needed = piece.size() + Buffer::kPadding;
    if (extents_.empty() || extents_.back().room() < needed) {
      add_extent(needed);
    }
    Extent& last = extents_.back();
    std::ranges::copy(piece, last.data + last.used);
    last.used += piece.size();
    size_ += piece.size();
  }

  void finish() noexcept {
    if (extents_.empty()) {
      return;
    }
    // A tiny block is always merged: there may be millions of them.
    const std::uint64_t bytes = bytes_in(extents_);
    close(extents_.back());
    if (is_tiny(bytes) ||
        padding_of(extents_) >= std::max<std::uint64_t>(bytes / 100, page_size())) {
      try {
        merge_wasteful_runs();
      } catch (...) {
        // What was not merged is whole, and charged.
      }
    }
  }

  const std::byte* at(std::uint64_t offset) const noexcept {
    const auto after = std::ranges::upper_bound(extents_, offset, {}, &Extent::offset);
    if (after == extents_.begin()) {
      return nullptr;
    }
    const Extent& extent = *(after - 1);
    return extent.data + (offset - extent.offset);
  }

  void release_before(std::uint64_t offset) noexcept {
    const auto kept = std::ranges::upper_bound(extents_, offset, {}, &Extent::end);
    free_extents({extents_.begin(), kept});
    extents_.erase(extents_.begin(), kept);
  }

  std::uint64_t size() const noexcept { return size_; }
  std::uint64_t charged() const noexcept { return charged_; }

 private:
  // Room for what will probably follow: a footer at first, and later more chunks like these.
  std::size_t preferred_size(std::size_t needed) const {
    std::uint64_t step = size_ + needed + (needed / 8);
    if (size_ + needed >= kHugePagesFrom) {
      step = round_up(std::max<std::size_t>(needed, std::min<std::uint64_t>(size_, kLargestStep)),
                      kHugePage);
    }
    if (memory_.manager) {
      step = std::min(step, memory_.manager->limit() / kStepsInLimit);
    }
    return std::max<std::size_t>(needed, step);
  }

  void add_extent(std::size_t needed) {
    const std::size_t slots = extents_.capacity();
    const std::size_t more_slots = extents_.size() < slots ? 0 : std::max<std::size_t>(slots, 2);
    const std::size_t bookkeeping = (more_slots * sizeof(Extent)) + (slots == 0 ? sizeof *this : 0);

    std::size_t bytes = preferred_size(needed);
    if (bytes == needed || !reserve(memory_.allocator->footprint(bytes) + bookkeeping)) {
      bytes = needed;
      const std::uint64_t charge = memory_.allocator->footprint(bytes) + bookkeeping;
      if (!reserve(charge)) {
        fail_over_budget(*memory_.manager, charge);
      }
    }
    Extent extent = allocate(size_, bytes);
    try {
      if (extent.data == nullptr) {
        fail_out_of_memory(*memory_.allocator, bytes);
      }
      extents_.reserve(slots + more_slots);
    } catch (...) {
      free_extents({&extent, 1});
      release(bookkeeping);
      throw;
    }
    if (!extents_.empty()) {
      close(extents_.back());
    }
    extents_.push_back(extent);
  }

  void merge_wasteful_runs() {
    for (std::size_t first = 0; first < extents_.size(); ++first) {
      const std::span<Extent> rest = std::span(extents_).subspan(first);
      std::size_t count = 1;
      while (count < rest.size() && bytes_in(rest.first(count)) < kMergedPages * page_size()) {
        ++count;
      }
      while (count != 0 && is_wasteful(rest.first(count)) && !merge(first, count)) {
        count /= 2;
      }
    }
  }

  // Replaces a run of extents by one that fits them exactly, if there is memory to do it with.
  bool merge(std::size_t first, std::size_t count) {
    const std::span<Extent> run = std::span(extents_).subspan(first, count);
    const std::size_t bytes = bytes_in(run) + Buffer::kPadding;
    if (!reserve(memory_.allocator->footprint(bytes))) {
      return false;
    }
    Extent merged = allocate(run.front().offset, bytes);
    if (merged.data == nullptr) {
      free_extents({&merged, 1});
      return false;
    }
    for (const Extent& extent : run) {
      std::memcpy(merged.data + merged.used, extent.data, extent.used);
      merged.used += extent.used;
    }
    close(merged);
    free_extents(run);
    run.front() = merged;
    const auto start = extents_.begin() + static_cast<std::ptrdiff_t>(first);
    extents_.erase(start + 1, start + static_cast<std::ptrdiff_t>(count));
    return true;
  }

  // The footprint is already reserved. If the allocator fails, `data` is null.
  Extent allocate(std::uint64_t offset, std::size_t bytes) const noexcept {
    return {.offset = offset,
            .data = static_cast<std::byte*>(memory_.allocator->allocate(bytes)),
            .allocated = bytes,
            .charged = memory_.allocator->footprint(bytes)};
  }

  void close(Extent& extent) noexcept {
    const std::size_t occupied =
        memory_.allocator->shrink(extent.data, extent.allocated, extent.used + Buffer::kPadding);
    release(std::exchange(extent.charged, occupied) - occupied);
  }

  void free_extents(std::span<const Extent> extents) noexcept {
    std::uint64_t charge = 0;
    for (const Extent& extent : extents) {
      if (extent.data != nullptr) {
        memory_.allocator->deallocate(extent.data, extent.allocated);
      }
      charge += extent.charged;
    }
    release(charge);
  }

  bool reserve(std::uint64_t bytes) {
    if (memory_.manager && !memory_.manager->reserve(bytes)) {
      return false;
    }
    charged_ += bytes;
    return true;
  }

  void release(std::uint64_t bytes) noexcept {
    charged_ -= bytes;
    if (memory_.manager && bytes != 0) {
      memory_.manager->release(bytes);
    }
  }

  Memory memory_;
  std::vector<Extent> extents_;
  std::uint64_t size_ = 0;
  std::uint64_t charged_ = 0;
};

ExtentList::ExtentList(Memory memory) : state_(std::make_unique<State>(std::move(memory))) {}
ExtentList::ExtentList(ExtentList&& other) noexcept = default;
ExtentList& ExtentList::operator=(ExtentList&& other) noexcept = default;
ExtentList::~ExtentList() = default;

void ExtentList::append(std::span<const std::byte> piece) {
  state_->append(piece);
}

void ExtentList::finish() noexcept {
  state_->finish();
}

const std::byte* ExtentList::at(std::uint64_t offset) const noexcept {
  return state_->at(offset);
}

void ExtentList::release_before(std::uint64_t offset) noexcept {
  state_->release_before(offset);
}

std::uint64_t ExtentList::size() const noexcept {
  return state_ ? state_->size() : 0;
}

std::uint64_t ExtentList::charged() const noexcept {
  return state_ ? state_->charged() : 0;
}

}  // namespace colstash::detail
