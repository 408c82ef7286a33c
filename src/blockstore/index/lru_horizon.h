// Which blocks a plain LRU cache would hold, for the eviction policy to measure itself against.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace colstash::detail {

/// It keeps nothing for each block: only the bytes that were last used in each of a few stretches
/// of time. So it is in doubt of about a 32nd of the cache. Not synchronised.
class LruHorizon {
 public:
  /// LRU would hold no block that has been unused since before this time. Never 0.
  std::uint64_t time() const noexcept { return stretches_[0].start; }
  /// It would hold every block that has been used at this time or since.
  std::uint64_t sure_time() const noexcept { return stretches_[count_ > 1 ? 1 : 0].start; }

  /// A block of `bytes`, last used at `previous_use` or else 0, is used `now`.
  void record_use(std::uint64_t previous_use, std::uint64_t now, std::uint64_t bytes,
                  std::uint64_t capacity) noexcept;

 private:
  struct Stretch {
    std::uint64_t start = 1;
    std::uint64_t bytes = 0;
  };

  void join_smallest_neighbours() noexcept;
  void erase(std::size_t index) noexcept;

  std::array<Stretch, 64> stretches_{};  // oldest first
  std::size_t count_ = 1;
  std::uint64_t bytes_ = 0;  // of them all
};

}  // namespace colstash::detail
