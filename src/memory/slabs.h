// Small allocations, cut from larger ones.
#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include "memory/backend.h"
#include "memory/size_classes.h"

namespace colstash::detail {

/// The size, and the alignment, of the slabs that with_slabs() asks its source for.
inline constexpr std::size_t kLargestSlab = std::size_t{4} << 20;

/// Serves sizes up to an eighth of a slab from slabs of equal slots, and passes the rest on. Any
/// thread can free a slab, and does so by freeing its last slot.
class Slabs final : public Backend {
 public:
  /// `slab_size` is a power of two. Nothing smaller than a 1024th of it may be asked for.
  Slabs(std::unique_ptr<Backend> source, std::size_t slab_size) noexcept;
  ~Slabs() override;

  /// A slot is aligned to the largest power of two that divides its size.
  void* acquire(std::size_t size, std::size_t alignment) noexcept override;
  void release(void* memory, std::size_t size) noexcept override;

 private:
  struct Slab;

  bool serves(std::size_t size) const noexcept { return size <= slab_size_ / 8; }
  void* take_slot(Slab& slab, std::size_t size) noexcept;
  void link(Slab& slab, std::size_t size) noexcept;
  void unlink(Slab& slab, std::size_t size) noexcept;

  std::unique_ptr<Backend> source_;
  std::size_t slab_size_;
  std::array<Slab*, kClassCount> with_room_{};  // guarded by allocator_mutex(), as are the slabs
};

/// A back end that asks `source` only for sizes above 512 KiB.
std::unique_ptr<Backend> with_slabs(std::unique_ptr<Backend> source);

}  // namespace colstash::detail
