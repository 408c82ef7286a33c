// Work is done a tile at a time, so that it stays in the fastest cache.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "colstash/detail/buffer.h"

namespace colstash::detail::numbers {

/// Room for values, on the stack. It is not initialised.
class Tile {
 public:
  static constexpr std::size_t kBytes = 8192;

  /// Always a whole number of frames.
  static constexpr std::size_t capacity(std::size_t width) { return kBytes / width; }
  void* data() { return bytes_.data(); }

 private:
  alignas(64) std::array<std::byte, kBytes + Buffer::kPadding> bytes_;
};

/// Cuts `count` values of `width` bytes into tiles, and calls `visit(first, count)` for each.
template <class Visit>
void for_each_tile(std::size_t count, std::size_t width, Visit&& visit) {
  const std::size_t step = Tile::capacity(width);
  for (std::size_t first = 0; first < count; first += step) {
    visit(first, std::min(step, count - first));
  }
}

}  // namespace colstash::detail::numbers
