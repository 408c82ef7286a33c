#include "memory/budget.h"

#include <algorithm>

namespace colstash::detail {
namespace {

void raise_to(std::atomic<std::uint64_t>& peak, std::uint64_t value) noexcept {
  std::uint64_t seen = peak;
  while (seen < value && !peak.compare_exchange_weak(seen, value)) {
  }
}

std::uint64_t room(std::uint64_t limit, std::uint64_t used) noexcept {
  return limit - std::min(limit, used);
}

}  // namespace

bool Budget::reserve(std::uint64_t bytes) noexcept {
  std::uint64_t used = used_;
  while (bytes <= room(limit_, used)) {
    if (used_.compare_exchange_weak(used, used + bytes)) {
      raise_to(peak_, used + bytes);
      return true;
    }
  }
  return false;
}

void Budget::overdraw(std::int64_t bytes) noexcept {
  raise_to(peak_overdraft_, overdraft_ += static_cast<std::uint64_t>(bytes));
}

std::uint64_t Budget::available() const noexcept {
  return room(limit_, used_);
}

}  // namespace colstash::detail
