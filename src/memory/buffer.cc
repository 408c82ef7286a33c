#include "colstash/detail/buffer.h"

#include <algorithm>

#include "colstash/detail/reservation.h"
#include "colstash/error.h"
#include "memory/batch_heap.h"
#include "memory/pages.h"

namespace colstash::detail {
namespace {

void* allocate_uncharged(std::size_t bytes) {
  void* memory = BatchHeap::instance().allocate(bytes);
  if (memory == nullptr) {
    fail(ErrorCode::out_of_memory, "cannot allocate ", bytes, " bytes for a decoded batch");
  }
  return memory;
}

}  // namespace

void Buffer::grow(std::size_t bytes) {
  if (bytes > kLargestAllocation) {
    fail(ErrorCode::out_of_memory, "cannot allocate ", bytes, " bytes: no machine has that many");
  }
  const std::size_t used = size();
  const std::size_t wanted = std::max({bytes, used + used / 2, kPadding});
  const std::size_t rounded = round_up(wanted, kPadding);
  void* memory = reservation_ != nullptr ? reservation_->allocate(rounded + kPadding)
                                         : allocate_uncharged(rounded + kPadding);
  if (used != 0) {
    std::memcpy(memory, begin_, used);
  }
  reset();
  begin_ = static_cast<std::byte*>(memory);
  end_ = begin_ + used;
  limit_ = begin_ + rounded;
}

void Buffer::reset() noexcept {
  if (begin_ == nullptr) {
    return;
  }
  if (reservation_ != nullptr) {
    reservation_->deallocate(begin_, capacity() + kPadding);
  } else {
    BatchHeap::instance().deallocate(begin_, capacity() + kPadding);
  }
  begin_ = end_ = limit_ = nullptr;
}

}  // namespace colstash::detail
