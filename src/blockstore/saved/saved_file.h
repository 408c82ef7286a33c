// One block as a file that outlives the process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "blockstore/disk/block_file.h"
#include "blockstore/disk/rereads.h"
#include "blockstore/saved/read_lease.h"
#include "colstash/saved.h"
#include "serde/block/block_data.h"

namespace colstash::detail {

/// A file that must be the block which a manifest's entry describes. It keeps its dataset's lease,
/// and so does every block that is opened from it.
class SavedFile final : public BlockFile {
 public:
  SavedFile(std::shared_ptr<FileSystem> files, const std::string& directory, SavedBlock saved,
            Origin origin, std::shared_ptr<const ReadLease> lease = nullptr);

  /// The file stays open while the block is held. Errors name its path, whatever `name` is.
  std::shared_ptr<const BlockData> open(const std::string& name,
                                        const Memory& memory) const override;
  std::uint64_t size() const noexcept override { return saved_.bytes; }
  FileIdentity identity() const override { return {path_, saved_.checksum, origin_}; }

  Block block(const Memory& memory) const { return block_of(open(path_, memory)); }
  const std::string& path() const { return path_; }
  bool leased() const { return lease_ && lease_->held(); }

 private:
  std::shared_ptr<FileSystem> files_;
  std::string path_;
  SavedBlock saved_;
  Origin origin_;
  std::shared_ptr<const ReadLease> lease_;
  Rereads rereads_{origin_, saved_.checksum};
};

/// The entry that a manifest would have for the block of this footer.
SavedBlock describe_block(const Footer& footer, std::size_t partition, std::uint64_t stage_key);

/// As write_saved_block(), for a stage too.
SavedBlock stream_block(const Block& block, std::size_t partition, std::uint64_t stage_key,
                        const ByteSink& sink);

}  // namespace colstash::detail
