#include "serde/encodings/strings/range_decoder.h"

#include <array>

namespace colstash::detail::strings {

void RangeDecoder::gather(Positions positions, std::uint32_t* ends, Buffer& bytes) {
  if (all_read_) {
    append_ascending(tile_.view(), positions, ends, bytes);
    return;
  }
  // Reading this many unwanted values costs about as much as starting another range.
  constexpr std::uint32_t kLongestGap = 48;
  std::array<std::uint32_t, kTile> indices;
  while (!positions.empty()) {
    const std::uint32_t first = positions.front();
    std::size_t taken = 0;
    std::uint32_t last = 0;
    for (; taken < positions.size(); ++taken) {
      const std::uint32_t index = positions[taken] - first;
      if (index >= kTile || index - last > kLongestGap) {
        break;
      }
      indices[taken] = last = index;
    }
    gather_near(first, Positions(indices.data(), taken), ends, bytes);
    positions = positions.subspan(taken);
    ends += taken;
  }
}

void RangeDecoder::gather_near(std::size_t first, Positions indices, std::uint32_t* ends,
                               Buffer& bytes) {
  const std::size_t spanned = indices.back() + 1;
  if (indices.size() == spanned) {
    read(first, spanned, ends, bytes);
  } else {
    append_ascending(tile_.read(*this, first, spanned), indices, ends, bytes);
  }
}

void RangeDecoder::match(const StringPredicate& predicate, std::uint8_t* out) {
  if (!all_read_) {
    tile_.clear();
    tile_.bytes().reserve(least_text_size());  // Growing would copy it again and again.
    tile_.read(*this, 0, count_);
    all_read_ = true;
  }
  match_strings(tile_.view(), predicate, out);
}

void RangeDecoder::match_tiles(const StringPredicate& predicate, std::uint8_t* out) {
  all_read_ = false;
  for_each_tile(count_, [&](std::size_t begin, std::size_t size) {
    match_strings(tile_.read(*this, begin, size), predicate, out + begin);
  });
}

}  // namespace colstash::detail::strings
