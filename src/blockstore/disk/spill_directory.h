// Where a store keeps the blocks that are not in memory.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>

#include "blockstore/disk/block_file.h"
#include "blockstore/tasks/forks.h"
#include "colstash/file_system.h"
#include "colstash/memory.h"
#include "serde/block/block_data.h"

namespace colstash::detail {

class PrivateDirectory;
class SpillSink;

struct SpillOptions {
  /// Made if missing, and may be shared with other stores and processes. Empty means one of the
  /// system's temporary directories, on a disk if any is. None is touched until a file is needed.
  std::string directory{};
  /// The most bytes that the files may hold together.
  std::uint64_t limit = std::numeric_limits<std::uint64_t>::max();
  std::shared_ptr<FileSystem> file_system{};  ///< Null means posix_file_system().
  /// Called under no lock, and at most once. May be null.
  std::function<void(const std::string&)> warn{};
};

/// Hands out spill files, in a private subdirectory that is made on first need and removed after
/// this object and the last of its files, or when the process exits. If something else removes
/// it, another is made. Every method may be called from any thread.
class SpillDirectory {
 public:
  /// If a directory is named: checks it, and removes what dead processes left there.
  explicit SpillDirectory(SpillOptions options);

  /// A sink for one block. It does no I/O until it is given bytes. `name` is for messages, such as
  /// "block people/3"; `memory` becomes BlockData::memory(), and pays for the footer.
  std::unique_ptr<SpillSink> sink(std::string name, Memory memory) const;

  /// Writes a whole block, which must be trusted, and takes no memory to read it back.
  std::shared_ptr<const BlockFile> copy(std::string name, const Block& block) const;

  /// Bytes in files now, those being written included, and the most that there have been.
  std::uint64_t used() const noexcept;
  std::uint64_t peak() const noexcept;
  /// Whether the limit leaves room for `bytes` more.
  bool has_room(std::uint64_t bytes) const noexcept;

  /// What the directory and its files share.
  class Space;

 private:
  std::shared_ptr<Space> space_;
};

/// One block's file, removed with the last reference to it. It holds no descriptor between passes.
class SpillFile final : public BlockFile, public std::enable_shared_from_this<SpillFile> {
 public:
  explicit SpillFile(std::shared_ptr<SpillDirectory::Space> space);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile() override;

  std::shared_ptr<const BlockData> open(const std::string& name,
                                        const Memory& memory) const override;
  std::uint64_t size() const noexcept override { return size_; }
  bool saved() const noexcept override { return false; }
  bool may_be_inherited() const noexcept override { return forks_so_far() != forks_before_; }
  FileIdentity identity() const override { return {path(), checksum_, Origin::this_process}; }

 private:
  friend class SpillSink;

  std::unique_ptr<File> create();
  std::string path() const;
  /// Throws ErrorCode::corrupt if the file is missing, has changed size or has lost its header.
  std::shared_ptr<const ByteStore> open_bytes() const;

  std::shared_ptr<SpillDirectory::Space> space_;
  std::shared_ptr<const PrivateDirectory> directory_;  // null until create()
  std::uint64_t number_;
  std::uint64_t size_ = 0;      // charged to space_
  std::uint64_t checksum_ = 0;  // once it is finished
  std::uint64_t forks_before_ = forks_so_far();
};

/// Streams a block to a spill file. Passing the limit, or filling the device, throws
/// ErrorCode::disk_full. Any error ends the write, and destroying the sink then removes the file.
class SpillSink final : public BlockSink {
 public:
  SpillSink(std::shared_ptr<SpillDirectory::Space> space, std::string name, Memory memory);

  void append(Bytes segment) override;
  /// The block holds a reference to file().
  std::shared_ptr<const BlockData> finish(Bytes footer) override;
  /// The same, without opening the block.
  void close(Bytes footer);
  /// Instead of either, for a file that is no block: ends the write, and opens the file. What was
  /// appended begins at kHeaderSize. The sink must outlive the result.
  std::shared_ptr<const ByteStore> read_back();
  bool unbounded() const override { return true; }

  /// Afterwards: for keeping the file without the memory of its footer.
  std::shared_ptr<const BlockFile> file() const { return file_; }

 private:
  void write(Bytes bytes);
  void close_output();

  std::shared_ptr<SpillDirectory::Space> space_;
  std::string name_;
  Memory memory_;
  std::shared_ptr<SpillFile> file_;
  std::unique_ptr<File> output_;  // open from the first write until the last, or an error
};

}  // namespace colstash::detail
