// Block files and saved datasets, read and described with no store.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "colstash/block.h"
#include "colstash/export.h"
#include "colstash/file_system.h"
#include "colstash/memory.h"
#include "colstash/schema.h"

namespace colstash {
namespace detail {
class ReadLease;
}  // namespace detail

/// The newest version of the manifest that this library reads and writes.
inline constexpr std::uint32_t kManifestVersion = 2;
/// The manifest's name in a saved dataset's directory.
inline constexpr std::string_view kManifestName = "manifest";

/// One partition's file.
struct SavedBlock {
  std::string file{};  ///< A name in the dataset's directory, never a path. It ends in ".block".
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::uint64_t checksum = 0;  ///< Of the block's footer, which has those of its chunks.

  bool operator==(const SavedBlock& other) const = default;
};

/// What a saved dataset consists of.
struct COLSTASH_API Manifest {
  std::uint32_t version = kManifestVersion;
  /// It holds the records of every block. From version 2 a block's own types may be narrower: see
  /// ScanOptions::widen.
  Schema schema{};
  std::vector<SavedBlock> blocks{};  ///< By partition.
  /// For a job's stage, a hash of what it was made from; else 0.
  std::uint64_t stage_key = 0;
  /// For a job's stage, from version 2: what it was made from, as docs/checkpoints.md lays it out.
  std::vector<std::byte> lineage{};

  std::uint64_t rows() const;
  std::uint64_t bytes() const;  ///< Of the block files.
};

struct OpenOptions {
  Memory memory{};                            ///< Pays for footers and for readers' scratch.
  std::shared_ptr<FileSystem> file_system{};  ///< Null means the operating system's.
};

/// Opens a file that holds one block, and checks its header and footer. Chunks are read, checked
/// and validated on demand. The file stays open while the block is held. Errors name the file.
COLSTASH_API Block open_block_file(const std::string& path, const OpenOptions& options = {});

/// A saved dataset's directory. Any number of threads may use it at once. Its files outlast a later
/// save while it, a copy of it or one of its blocks is held.
class COLSTASH_API SavedDataset {
 public:
  /// Reads the manifest, and no block. Throws ErrorCode::not_found if there is none, corrupt if it
  /// is damaged, and unsupported if it is newer than this library.
  explicit SavedDataset(const std::string& directory, OpenOptions options = {});

  /// As it was given.
  const std::string& directory() const { return directory_; }
  const Manifest& manifest() const { return manifest_; }
  /// The path of a partition's file.
  std::string path(std::size_t partition) const;
  /// As open_block_file(). A file that is missing, or is not the one that the manifest lists,
  /// throws ErrorCode::corrupt.
  Block block(std::size_t partition) const;

 private:
  std::string directory_;
  OpenOptions options_;
  Manifest manifest_;
  std::shared_ptr<const detail::ReadLease> lease_;
};

/// Something that find_saved() found.
struct SavedPath {
  enum class Kind {
    dataset,     ///< A directory with a manifest, which may be damaged.
    block_file,  ///< Outside any dataset, as the finished partitions of an interrupted stage are.
  };

  Kind kind = Kind::dataset;
  std::string path;

  bool operator==(const SavedPath& other) const = default;
};

/// What is saved at or under `path`, in order of name: a file is taken for a block file, and a
/// directory is searched, without following the symbolic links in it. Throws ErrorCode::not_found
/// if there is no such path.
COLSTASH_API std::vector<SavedPath> find_saved(const std::string& path,
                                               const OpenOptions& options = {});

// For hosts that write a saved dataset through a file system of their own. They write each block
// under a temporary name, rename it to SavedBlock::file, and write the manifest last.

/// Streams a partition's block to `sink`, and describes and names what it wrote.
COLSTASH_API SavedBlock write_saved_block(const Block& block, std::size_t partition,
                                          const ByteSink& sink);
/// Throws ErrorCode::corrupt, naming `saved.file`, unless `block` is what `saved` describes.
COLSTASH_API void check_saved_block(const Block& block, const SavedBlock& saved);
/// Throws ErrorCode::invalid_argument if parse_manifest() would refuse the result.
COLSTASH_API std::vector<std::byte> manifest_bytes(const Manifest& manifest);
/// Throws ErrorCode::corrupt, or unsupported for a newer version.
COLSTASH_API Manifest parse_manifest(std::span<const std::byte> bytes);

}  // namespace colstash
