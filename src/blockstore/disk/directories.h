// Making, locking and tidying directories.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "colstash/file_system.h"

namespace colstash::detail {

/// Runs a clean-up whose failure costs only litter, which a later one removes.
template <class CleanUp>
void best_effort(const CleanUp& clean_up) noexcept {
  try {
    clean_up();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

/// Makes a directory and its missing parents, and returns its resolved path. Throws
/// ErrorCode::invalid_argument if the path is empty or names something else.
std::string make_directories(FileSystem& files, const std::string& path);

/// Whether the directory exists. Throws ErrorCode::already_exists if anything else has its name,
/// even a link to a directory.
bool has_real_directory(FileSystem& files, const std::string& path);

/// The file that a DirectoryLock keeps in its directory.
inline constexpr std::string_view kLockName = ".colstash-lock";
/// The lock that is taken first. One who only tidies keeps it for as long as the other, so that a
/// save or a job can tell such a one from a rival, and wait.
inline constexpr std::string_view kGateName = ".colstash-gate";

/// The sole right to change a directory, until it is destroyed or its process dies.
class DirectoryLock {
 public:
  /// Null if someone holds it, in this process or another, or if the directory has gone.
  static std::unique_ptr<DirectoryLock> try_take(std::shared_ptr<FileSystem> files,
                                                 const std::string& directory,
                                                 std::string_view name = kLockName);
  /// The same, once no TidyLock is in the way, or after a minute. What `on_wait` throws stops it.
  static std::unique_ptr<DirectoryLock> take_after_tidying(const std::shared_ptr<FileSystem>& files,
                                                           const std::string& directory,
                                                           const std::function<void()>& on_wait);

  DirectoryLock(std::shared_ptr<FileSystem> files, std::string path,
                std::unique_ptr<FileLock> lock);
  /// Removes the lock's file, except in a forked child.
  ~DirectoryLock();

 private:
  std::shared_ptr<FileSystem> files_;
  std::string path_;
  std::unique_ptr<FileLock> lock_;
  int holder_;  // a process id
};

/// A DirectoryLock that never makes take_after_tidying() fail. It is not held if a save or job has
/// the directory, or if another has been tidying it for half a second.
class TidyLock {
 public:
  TidyLock(const std::shared_ptr<FileSystem>& files, const std::string& directory);

  bool held() const { return lock_ != nullptr; }

 private:
  std::unique_ptr<DirectoryLock> gate_;  // released last
  std::unique_ptr<DirectoryLock> lock_;
};

}  // namespace colstash::detail
