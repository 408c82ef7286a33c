// Brings a block on disk back to memory a column at a time, as a read goes.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>

#include "blockstore/cache/storage.h"

namespace colstash::detail {

/// For the length of one pin. Every method may be called from any thread.
class PartKeeper {
 public:
  /// Both must outlive it.
  PartKeeper(Storage& storage, const Pinned& pinned) : storage_(storage), pinned_(pinned) {}

  /// Hears of parts that have just been read from `file`, and are end to end at `bytes`. It keeps
  /// those of columns that were read before, if what has lain unused since then makes room.
  void offer(const BlockData& file, std::span<const Part> parts, const std::byte* bytes);
  /// The last call. The readers have had a use for `used_bytes`, wherever they were.
  NarrowRead finish(std::uint64_t used_bytes);

 private:
  bool keep(const BlockData& file, std::span<const Part> parts, const std::byte* bytes,
            std::uint64_t previous_use);
  std::shared_ptr<KeptParts> kept_parts();

  Storage& storage_;
  const Pinned& pinned_;
  std::atomic<std::uint32_t> columns_from_file_ = 0;
  std::atomic<std::uint64_t> passed_bytes_ = 0;  // read from the file, and not kept
  std::atomic<std::uint64_t> refused_ = 0;       // the latest previous use that found no room
  std::mutex mutex_;                             // guards the next
  std::shared_ptr<KeptParts> made_;              // if the block had none when it was pinned
};

}  // namespace colstash::detail
