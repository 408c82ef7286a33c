// What the built-in allocators share: size classes, huge pages, and the reuse of freed buffers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "colstash/memory.h"
#include "memory/backend.h"
#include "memory/size_classes.h"

namespace colstash::detail {

/// Writers and readers free and allocate the same scratch for every chunk, and touching new pages
/// would cost more than encoding them. So a few freed buffers are kept, charged to nobody.
class RecyclingAllocator final : public Allocator {
 public:
  static constexpr std::size_t kMostKept = std::size_t{16} << 20;
  /// Enough that removing a block does not slow the next put.
  static constexpr std::size_t kMostKeptAfterTrim = std::size_t{4} << 20;

  /// `name` must outlive the allocator.
  RecyclingAllocator(std::string_view name, std::unique_ptr<Backend> backend) noexcept;
  ~RecyclingAllocator() override { keep_at_most(0); }

  std::string_view name() const noexcept override { return name_; }
  void* allocate(std::size_t bytes) noexcept override;
  void deallocate(void* memory, std::size_t bytes) noexcept override;
  std::size_t footprint(std::size_t bytes) const noexcept override { return class_size(bytes); }
  std::size_t shrink(void* memory, std::size_t bytes, std::size_t kept) noexcept override;
  /// Also gives back what is kept of exported batches.
  void trim() noexcept override;

 private:
  /// The freed buffers of one class. Each begins with a pointer to the next.
  struct Shelf {
    void* top = nullptr;
    std::size_t size = 0;
    std::uint64_t last_used = 0;
  };

  void* reuse(std::size_t size) noexcept;
  void* take(Shelf& shelf) noexcept;
  void keep_at_most(std::size_t bytes) noexcept;

  std::string_view name_;
  std::unique_ptr<Backend> backend_;
  // Guarded by allocator_mutex().
  std::array<Shelf, kClassCount> shelves_{};
  std::size_t kept_ = 0;
  std::uint64_t clock_ = 0;
};

}  // namespace colstash::detail
