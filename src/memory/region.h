// A mapping on huge pages, and which of its units are taken.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace colstash::detail {

/// Only keeps count: its owner maps the memory, and guards the region with a lock.
class Region {
 public:
  static constexpr std::size_t kUnit = 4096;
  static constexpr std::size_t kSize = std::size_t{16} << 20;

  /// Bytes of a region. Both are multiples of kUnit.
  struct Run {
    std::size_t offset;
    std::size_t size;
  };

  /// Takes the lowest free run of `size` bytes, and returns its offset.
  std::optional<std::size_t> take(std::size_t size) noexcept;
  void give_back(Run run) noexcept;
  /// The first free run from `offset` on, or an empty one at the end.
  Run next_free(std::size_t offset) const noexcept;

  std::size_t taken() const noexcept { return taken_; }
  /// The bytes that are free, but may be resident.
  std::size_t idle() const noexcept { return touched_ - taken_; }

 private:
  static constexpr std::size_t kUnitsInWord = 64;

  std::size_t find(bool taken, std::size_t offset) const noexcept;
  void flip(Run run) noexcept;

  std::array<std::uint64_t, kSize / kUnit / kUnitsInWord> taken_bits_{};
  std::size_t taken_ = 0;
  std::size_t touched_ = 0;  // where the last huge page that was ever used ends
};

}  // namespace colstash::detail
