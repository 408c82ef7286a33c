#include "serde/block/validation_record.h"

#include <algorithm>

namespace colstash::detail {

void ValidationRecord::check_footer(const Footer& footer) {
  const std::lock_guard lock(mutex_);
  if (footer_checked_) {
    return;
  }
  check_footer_structure(footer);
  // Parts that are end to end belong to one node each, so none is validated as one type and then
  // read as another.
  for (std::size_t chunk = 0; chunk < footer.chunk_count(); ++chunk) {
    footer.parts(footer.chunk(chunk));
  }
  footer_checked_ = true;
}

bool ValidationRecord::has(const Part& part) const {
  const std::lock_guard lock(mutex_);
  const auto range = std::ranges::upper_bound(ranges_, part.offset, {}, &Range::end);
  return range != ranges_.end() && range->begin <= part.offset;
}

void ValidationRecord::add(const Part& part) {
  constexpr std::size_t kMostRanges = 1024;
  const std::lock_guard lock(mutex_);
  const auto range = std::ranges::lower_bound(ranges_, part.offset, {}, &Range::end);
  if (range == ranges_.end() || range->begin > part.end()) {
    if (ranges_.size() < kMostRanges) {
      ranges_.insert(range, {part.offset, part.end()});
    }
    return;
  }
  *range = {std::min(range->begin, part.offset), std::max(range->end, part.end())};
  if (const auto next = range + 1; next != ranges_.end() && next->begin == range->end) {
    range->end = next->end;
    ranges_.erase(next);
  }
}

}  // namespace colstash::detail
