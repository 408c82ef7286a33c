// Where colstash gets its memory, and whom it asks first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

namespace colstash {

/// Supplies raw memory. Every method may be called from any thread.
class Allocator {
 public:
  static constexpr std::size_t kAlignment = 64;

  virtual ~Allocator() = default;

  virtual std::string_view name() const noexcept = 0;
  /// Returns `bytes` bytes aligned to kAlignment, or null.
  virtual void* allocate(std::size_t bytes) noexcept = 0;
  /// Frees memory, given the size that it was allocated with.
  virtual void deallocate(void* memory, std::size_t bytes) noexcept = 0;
  /// What an allocation of `bytes` really occupies, which is what the budget is charged.
  virtual std::size_t footprint(std::size_t bytes) const noexcept = 0;
  /// Returns freed memory to the operating system.
  virtual void trim() noexcept {}
};

/// The allocator used when none is given.
std::shared_ptr<Allocator> default_allocator();

/// Grants or refuses memory before it is allocated. Every method may be called from any thread.
class MemoryManager {
 public:
  virtual ~MemoryManager() = default;

  /// Grants all of `bytes` or none of them, and never waits for memory to be released.
  virtual bool reserve(std::uint64_t bytes) = 0;
  virtual void release(std::uint64_t bytes) noexcept = 0;
  /// The most that could be granted in total. Chunks and reservation steps are sized from it.
  virtual std::uint64_t limit() const noexcept = 0;
  /// Hears of working memory taken (`bytes` > 0) or returned although it was refused: for a read,
  /// or for one record that is larger than the budget.
  virtual void overdraw(std::int64_t /*bytes*/) noexcept {}
};

/// A manager and an allocator together.
struct Memory {
  std::shared_ptr<MemoryManager> manager{};  ///< Null grants everything.
  std::shared_ptr<Allocator> allocator{};    ///< Null means default_allocator().
};

}  // namespace colstash
