#include "serde/read/read_ahead.h"

#include <algorithm>
#include <utility>

namespace colstash::detail {

void ReadAhead::look_past(std::size_t chunk, std::size_t end, const PartsOf& parts_of,
                          SegmentLoader& loader) {
  constexpr std::uint64_t kLargestWindow = std::uint64_t{16} << 20;
  while (!asked_.empty() && next_ - asked_.size() <= chunk) {
    ahead_ -= asked_.front();
    asked_.pop_front();
  }
  for (next_ = std::max(next_, chunk + 1); next_ < end && ahead_ < window_; ++next_) {
    std::vector<Part> parts = parts_of(next_);
    const std::uint64_t bytes = total_size(parts);
    loader.will_load(std::move(parts));
    asked_.push_back(bytes);
    ahead_ += bytes;
  }
  window_ = std::min(4 * window_, kLargestWindow);
}

}  // namespace colstash::detail
