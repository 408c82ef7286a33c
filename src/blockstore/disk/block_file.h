// A block's copy on disk.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "colstash/memory.h"
#include "serde/block/block_data.h"

namespace colstash::detail {

/// All that another process needs in order to read a block's file.
struct FileIdentity {
  std::string path{};          ///< Empty if it has none.
  std::uint64_t checksum = 0;  ///< Of the block's footer.
  Origin origin = Origin::outside;
};

/// A spill file, or a file of a saved dataset. It holds no memory and no descriptor until it is
/// opened. Every method may be called from any thread.
class BlockFile {
 public:
  virtual ~BlockFile() = default;

  /// Called for each read, under no lock. `name` is such as "block people/3", and `memory` pays for
  /// the footer. A file that is missing or damaged throws ErrorCode::corrupt.
  virtual std::shared_ptr<const BlockData> open(const std::string& name,
                                                const Memory& memory) const = 0;
  /// Called under the store's lock, so it must do no I/O.
  virtual std::uint64_t size() const noexcept = 0;
  /// False for a spill file, which the store owns and `disk_limit` counts.
  virtual bool saved() const noexcept { return true; }
  /// Whether it is a spill file that was there when this process forked.
  virtual bool may_be_inherited() const noexcept { return false; }
  virtual FileIdentity identity() const = 0;
};

}  // namespace colstash::detail
