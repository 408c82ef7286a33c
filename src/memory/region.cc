#include "memory/region.h"

#include <algorithm>
#include <bit>

#include "memory/pages.h"

namespace colstash::detail {

std::optional<std::size_t> Region::take(std::size_t size) noexcept {
  if (size > kSize - taken_) {
    return std::nullopt;
  }
  for (Run run = next_free(0); run.size != 0; run = next_free(run.offset + run.size)) {
    if (run.size >= size) {
      flip({run.offset, size});
      taken_ += size;
      touched_ = std::max(touched_, round_up(run.offset + size, kHugePage));
      return run.offset;
    }
  }
  return std::nullopt;
}

void Region::give_back(Run run) noexcept {
  flip(run);
  taken_ -= run.size;
}

Region::Run Region::next_free(std::size_t offset) const noexcept {
  const std::size_t begin = find(false, offset);
  return {begin, find(true, begin) - begin};
}

// Where the first unit from `offset` on that is taken, or is not, begins; or else kSize.
std::size_t Region::find(bool taken, std::size_t offset) const noexcept {
  for (std::size_t unit = offset / kUnit; unit < kSize / kUnit;) {
    const std::uint64_t word = taken_bits_[unit / kUnitsInWord];
    const std::uint64_t candidates = (taken ? word : ~word) >> (unit % kUnitsInWord);
    if (candidates != 0) {
      return (unit + static_cast<std::size_t>(std::countr_zero(candidates))) * kUnit;
    }
    unit = round_up(unit + 1, kUnitsInWord);
  }
  return kSize;
}

void Region::flip(Run run) noexcept {
  const std::size_t end = (run.offset + run.size) / kUnit;
  for (std::size_t unit = run.offset / kUnit; unit < end;) {
    const std::size_t count = std::min(end, round_up(unit + 1, kUnitsInWord)) - unit;
    const std::uint64_t ones = ~std::uint64_t{0} >> (kUnitsInWord - count);
    taken_bits_[unit / kUnitsInWord] ^= ones << (unit % kUnitsInWord);
    unit += count;
  }
}

}  // namespace colstash::detail
