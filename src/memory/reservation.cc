#include "colstash/detail/reservation.h"

#include <algorithm>
#include <utility>

#include "memory/float_state.h"
#include "memory/refusals.h"

namespace colstash::detail {
namespace {

constexpr std::uint64_t kSmallestStep = 4096;
constexpr std::uint64_t kLargestStep = std::uint64_t{1} << 20;

}  // namespace

Reservation::Reservation(Memory memory, OnRefusal on_refusal)
    : memory_(std::move(memory)), on_refusal_(on_refusal) {
  if (!memory_.allocator) {
    memory_.allocator = default_allocator();
  }
}

Reservation::~Reservation() {
  trim();
}

// An encoder reaches the host's code only through here: its allocator and its manager, and whatever
// an eviction calls.
void* Reservation::allocate(std::size_t bytes) {
  const CallersFloats callers;
  const std::size_t footprint = memory_.allocator->footprint(bytes);
  if (!cover(in_use_ + footprint) && on_refusal_ == OnRefusal::fail) {
    fail_over_budget(*memory_.manager, footprint);
  }
  // Counted first, or the peak would miss it if another thread freed something meanwhile.
  in_use_ += footprint;
  settle_overdraft();
  void* memory = memory_.allocator->allocate(bytes);
  if (memory == nullptr) {
    in_use_ -= footprint;
    settle_overdraft();
    fail_out_of_memory(*memory_.allocator, bytes);
  }
  return memory;
}

void Reservation::deallocate(void* memory, std::size_t bytes) noexcept {
  const CallersFloats callers;
  memory_.allocator->deallocate(memory, bytes);
  in_use_ -= memory_.allocator->footprint(bytes);
  settle_overdraft();
}

bool Reservation::hold(std::uint64_t bytes) {
  const CallersFloats callers;
  const bool held = cover(in_use_ + bytes);
  settle_overdraft();
  return held;
}

void Reservation::trim() noexcept {
  if (memory_.manager && reserved_ > in_use_) {
    const CallersFloats callers;
    memory_.manager->release(reserved_ - in_use_);
    reserved_ = in_use_;
  }
}

// Asks for a step more than is missing, so that small allocations rarely reach the manager.
bool Reservation::cover(std::uint64_t total) {
  if (!memory_.manager || total <= reserved_) {
    return true;
  }
  const std::uint64_t missing = total - reserved_;
  const std::uint64_t step = std::clamp(reserved_ / 8, kSmallestStep, kLargestStep);
  if (missing < step && memory_.manager->reserve(step)) {
    reserved_ += step;
    return true;
  }
  if (memory_.manager->reserve(missing)) {
    reserved_ += missing;
    return true;
  }
  return false;
}

void Reservation::settle_overdraft() noexcept {
  const std::uint64_t overdrawn = in_use_ - std::min(in_use_, reserved_);
  if (memory_.manager && overdrawn != overdrawn_) {
    memory_.manager->overdraw(static_cast<std::int64_t>(overdrawn - overdrawn_));
    overdrawn_ = overdrawn;
  }
}

}  // namespace colstash::detail
