// Changing a saved dataset's directory so that a crash at any point leaves it whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "blockstore/saved/old_manifests.h"
#include "colstash/saved.h"

namespace colstash::detail {

/// Throws ErrorCode::already_exists if the directory holds anything that a save did not put there,
/// and unsupported if a newer version saved it.
void refuse_foreign_files(FileSystem& files, const std::string& directory);

/// A directory that exists, and that the caller has locked. It never touches a file that a save did
/// not make. Several threads may add() at once; the other methods need it to themselves.
class SaveDirectory {
 public:
  /// The paths of the block files that the manifest does not list.
  struct Unlisted {
    FileNames removed;
    FileNames leased;  ///< These stay, but only for as long as the leases on them.
  };
  /// Hears of them before any is removed. If it throws, they all stay.
  using TakeOver = std::function<void(const Unlisted&)>;

  SaveDirectory(std::shared_ptr<FileSystem> files, std::string path, std::uint64_t stage_key);

  /// Writes a partition's file, which gets its name only once it is whole and synced. What
  /// `on_write` throws stops it.
  SavedBlock add(const Block& block, std::size_t partition,
                 const std::function<void()>& on_write) const;
  /// Replaces the file that says what the partitions so far were made from, until commit().
  void write_lineage(std::vector<std::byte> lineage) const;
  /// Makes what was added survive a power failure.
  void sync() const { files_->sync_directory(path_); }
  /// Replaces the manifest, in one step that comes after the blocks are durable. The old one keeps
  /// another name, by which its readers are found.
  void commit(Schema schema, std::vector<SavedBlock> blocks,
              std::vector<std::byte> lineage = {}) const;

  /// Removes what the manifest does not list: the files of earlier, failed and crashed saves. Those
  /// that have readers stay. If the manifest is damaged, every block file does.
  void remove_unlisted(const TakeOver& take_over) const;
  /// Removes the files that a crash left half written.
  void remove_temporaries() const;
  /// Removes the manifest, then the files that have no readers, then the directory if it is empty.
  void remove_all() const;

  const std::string& path() const { return path_; }

 private:
  void remove_all_but(const FileNames& listed, const TakeOver& take_over) const;
  void remove_lineage() const;
  void write_file(std::string_view name, std::span<const std::byte> bytes) const;
  void write_atomically(const std::function<std::string(File&)>& fill) const;
  std::vector<std::string> names_where(const std::function<bool(const std::string&)>& wanted) const;

  std::shared_ptr<FileSystem> files_;
  std::string path_;
  std::uint64_t stage_key_;
};

}  // namespace colstash::detail
