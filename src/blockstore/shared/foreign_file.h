// A block's file that belongs to another process.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "blockstore/disk/block_file.h"
#include "blockstore/disk/rereads.h"
#include "colstash/file_system.h"

namespace colstash::detail {

class ForeignFile final : public BlockFile {
 public:
  ForeignFile(std::shared_ptr<FileSystem> files, FileIdentity identity, std::uint64_t size)
      : files_(std::move(files)), identity_(std::move(identity)), size_(size) {}

  /// The file stays open while the block is held. Throws ErrorCode::not_found if it has gone.
  std::shared_ptr<const BlockData> open(const std::string& name,
                                        const Memory& memory) const override;
  std::uint64_t size() const noexcept override { return size_; }
  FileIdentity identity() const override { return identity_; }

 private:
  std::shared_ptr<FileSystem> files_;
  FileIdentity identity_;
  std::uint64_t size_;
  Rereads rereads_{identity_.origin, identity_.checksum};
};

/// Opens a file of another process. `name` is what has gone, if it is missing.
std::unique_ptr<File> open_foreign(FileSystem& files, const std::string& path,
                                   const std::string& name);

}  // namespace colstash::detail
