#include "blockstore/index/ledger.h"

#include <algorithm>

namespace colstash::detail {
namespace {

constexpr std::uint64_t kHeadroomsInLimit = 16;
constexpr std::uint64_t kLargestHeadroom = std::uint64_t{128} << 20;

}  // namespace

// The host is asked first, so that what it refuses never shows in the budget's peak.
bool Ledger::reserve(std::uint64_t bytes) {
  if (!host_) {
    return budget_.reserve(bytes);
  }
  if (bytes > budget_.available() || !host_->reserve(bytes)) {
    return false;
  }
  if (!budget_.reserve(bytes)) {
    host_->release(bytes);
    return false;
  }
  return true;
}

void Ledger::release(std::uint64_t bytes) noexcept {
  if (host_) {
    host_->release(bytes);
  }
  budget_.release(bytes);
}

std::uint64_t Ledger::limit() const noexcept {
  return host_ ? std::min(budget_.limit(), host_->limit()) : budget_.limit();
}

void Ledger::overdraw(std::int64_t bytes) noexcept {
  budget_.overdraw(bytes);
  if (host_) {
    host_->overdraw(bytes);
  }
}

std::uint64_t Ledger::shortfall(std::uint64_t bytes) const noexcept {
  const std::uint64_t most = limit();
  const std::uint64_t used = budget_.used();
  if (used > most) {
    return std::max(bytes, bytes + (used - most));  // saturates
  }
  return bytes - std::min(bytes, most - used);
}

std::uint64_t Ledger::headroom() const noexcept {
  return std::min(limit() / kHeadroomsInLimit, kLargestHeadroom);
}

std::uint64_t Ledger::idle_headroom() const noexcept {
  const std::uint64_t room = headroom();
  return room - std::min(room, working_.load());
}

std::uint64_t Ledger::idle_usual_headroom() const noexcept {
  const std::uint64_t room = std::min(headroom(), working_peak_.load());
  return room - std::min(room, working_.load());
}

void Ledger::begin_work(std::uint64_t bytes) noexcept {
  const std::uint64_t now = working_ += bytes;
  std::uint64_t peak = working_peak_;
  while (peak < now && !working_peak_.compare_exchange_weak(peak, now)) {
  }
}

IndexCharge::IndexCharge(Ledger& ledger, std::uint32_t bytes, bool reserved) noexcept
    : ledger_(&ledger), bytes_(bytes), reserved_(reserved) {
  ledger.index += bytes;
  if (!reserved) {
    ledger.overdraw(bytes);
  }
}

IndexCharge& IndexCharge::operator=(IndexCharge&& other) noexcept {
  std::swap(ledger_, other.ledger_);
  std::swap(bytes_, other.bytes_);
  std::swap(reserved_, other.reserved_);
  return *this;
}

IndexCharge::~IndexCharge() {
  if (ledger_ == nullptr) {
    return;
  }
  ledger_->index -= bytes_;
  if (reserved_) {
    ledger_->release(bytes_);
  } else {
    ledger_->overdraw(-std::int64_t{bytes_});
  }
}

}  // namespace colstash::detail
