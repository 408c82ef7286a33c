// What keeps a saved dataset's files on disk while they are read.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "colstash/saved.h"

namespace colstash::detail {

/// Shared by all that reads one dataset. From take() until it is destroyed, in this process and in
/// those forked from it, no save or job removes the files that the manifest lists.
class ReadLease {
 public:
  explicit ReadLease(std::shared_ptr<FileSystem> files);
  ReadLease(const ReadLease&) = delete;
  ReadLease& operator=(const ReadLease&) = delete;
  /// Removes the files that no longer have a reader, except in a forked child. That is I/O, so the
  /// last owner must not let go under the store's lock.
  ~ReadLease();

  /// Called at most once. Returns the manifest that it leased, and throws as read_manifest() does.
  Manifest take(const std::string& directory);
  /// False before take(), and if the file system gave no lease. Any thread may ask.
  bool held() const { return held_; }

 private:
  void tidy() const;

  const std::shared_ptr<FileSystem> files_;
  const int owner_;        // a process id
  std::string directory_;  // resolved
  bool is_stage_ = false;
  std::unique_ptr<FileLock> lease_;
  std::atomic<bool> held_ = false;
};

}  // namespace colstash::detail
