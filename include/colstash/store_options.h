// How a store is set up, and how its blocks are named and kept.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "colstash/error.h"
#include "colstash/export.h"
#include "colstash/memory.h"

namespace colstash {

class FileSystem;

/// Where a block may be kept. The numbers are permanent: the C API uses them.
enum class Level {
  memory_only = 0,      ///< Dropped when its memory is needed.
  memory_and_disk = 1,  ///< Spilled when its memory is needed, and brought back if worth it.
  disk_only = 2,        ///< Streamed to disk as it is written, and read a column at a time.
};

/// Reads "memory_only", "memory_and_disk" or "disk_only".
COLSTASH_API Level parse_level(std::string_view text);
COLSTASH_API std::string_view level_name(Level level);

/// Names the block that holds one partition of a dataset, as in `{"people", 0}`.
struct BlockId {
  BlockId() = default;
  template <std::integral Number>
  BlockId(std::string dataset_name, Number number)
      : dataset(std::move(dataset_name)), partition(static_cast<std::size_t>(number)) {
    if (std::cmp_less(number, 0) || partition == std::numeric_limits<std::size_t>::max()) {
      detail::fail(ErrorCode::invalid_argument, "'", dataset, "' cannot have a partition ", number);
    }
  }

  /// Such as "people/3".
  std::string to_string() const { return detail::message(dataset, "/", partition); }
  bool operator==(const BlockId& other) const = default;

  std::string dataset;
  std::size_t partition = 0;
};

inline constexpr std::uint64_t kNoDiskLimit = std::numeric_limits<std::uint64_t>::max();

struct StoreOptions {
  /// Bytes for blocks, staging, scratch, metadata and the host's execution memory together. 0 means
  /// the limit of `memory_manager`, or else a share of what the machine or its cgroup allows.
  std::uint64_t memory_limit = 0;
  /// Where spill files go. Processes may share it. Empty means a temporary directory, made on first
  /// need, and on a disk if there is one.
  std::string spill_dir{};
  /// Bytes of spill files.
  std::uint64_t disk_limit = kNoDiskLimit;
  /// The most threads that one call on a dataset uses. 1 means the caller's thread only, and 0
  /// means one for each core.
  std::size_t threads = 0;
  /// Null means default_allocator().
  std::shared_ptr<Allocator> allocator{};
  /// The share of the limit, from 0 to 1, below which execution memory does not evict blocks.
  double protected_share = 0.5;
  /// The host's own accounting. Every byte is also reserved from it, and when it refuses the store
  /// evicts and asks again. It is never called under a lock, so it may call Store::evict().
  std::shared_ptr<MemoryManager> memory_manager{};
  /// Hears of trouble that is no error, such as a spill directory that is itself in memory. May be
  /// called from any thread. Empty means standard error.
  std::function<void(std::string_view)> on_warning{};
  /// Every file is reached through this. Null means the operating system's.
  std::shared_ptr<FileSystem> file_system{};
};

}  // namespace colstash
