// Where colstash gets its memory, and whom it asks first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "colstash/export.h"

namespace colstash {

/// Supplies raw memory. Every method may be called from any thread.
class COLSTASH_API Allocator {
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
  /// Hears that only the first `kept` bytes of an allocation will ever be used, and returns what
  /// it occupies from now on. It stays where it is, and is freed with its original size.
  virtual std::size_t shrink(void* /*memory*/, std::size_t bytes, std::size_t /*kept*/) noexcept {
    return footprint(bytes);
  }
  /// Returns freed memory to the operating system.
  virtual void trim() noexcept {}
};

/// The allocator used when none is given.
COLSTASH_API std::shared_ptr<Allocator> default_allocator();
/// The allocator called "pages", "mimalloc" or "jemalloc"; a process has one of each. Throws
/// ErrorCode::invalid_argument for another name, and ErrorCode::unsupported if mimalloc is not
/// installed or the program was not linked with colstash::jemalloc.
COLSTASH_API std::shared_ptr<Allocator> make_allocator(std::string_view name);
/// The names that make_allocator() accepts in this process, the default first.
COLSTASH_API std::vector<std::string> allocator_names();

/// Grants or refuses memory before it is allocated. Every method may be called from any thread.
class COLSTASH_API MemoryManager {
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

/// The limit used when none is given: half of the memory that the machine, or the process's
/// cgroup, allows.
COLSTASH_API std::uint64_t default_memory_limit();

/// Reads a size such as "4096", "2GiB" or "1.5 MB", in either case. KB, MB, GB and so on are powers
/// of 1000; KiB and its kin, and a bare K, M or G, are powers of 1024. Throws
/// ErrorCode::invalid_argument.
COLSTASH_API std::uint64_t parse_size(std::string_view text);
/// A size for people to read, such as "512 B" or "1.50 GiB".
COLSTASH_API std::string format_size(std::uint64_t bytes);

}  // namespace colstash
