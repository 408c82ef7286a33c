// A directory that does not outlive its process for long, however that ends.
#pragma once

#include <memory>
#include <string>

#include "blockstore/disk/directories.h"
#include "colstash/file_system.h"

namespace colstash::detail {

/// A new subdirectory that only this user can enter. It is removed, with its files, on destruction
/// or when the process exits, but never by a forked child. If the process is killed its lock dies
/// with it, which is how sweep() knows.
class PrivateDirectory {
 public:
  PrivateDirectory(std::shared_ptr<FileSystem> files, const std::string& parent);
  PrivateDirectory(const PrivateDirectory&) = delete;
  PrivateDirectory& operator=(const PrivateDirectory&) = delete;
  ~PrivateDirectory();

  /// Removes the private directories that this user's dead processes left in `parent`.
  static void sweep(const std::shared_ptr<FileSystem>& files, const std::string& parent) noexcept;

  const std::string& path() const { return path_; }

 private:
  class Census;

  void remove() noexcept;

  std::shared_ptr<FileSystem> files_;
  std::string path_;
  std::unique_ptr<DirectoryLock> lock_;  // null once removed
  Census* census_;                       // that of the process which made this
};

}  // namespace colstash::detail
