#include "blockstore/disk/directories.h"

#include <unistd.h>

#include <chrono>
#include <thread>
#include <utility>

#include "blockstore/disk/paths.h"
#include "colstash/error.h"

namespace colstash::detail {
namespace {

std::unique_ptr<DirectoryLock> wait_for_gate(const std::shared_ptr<FileSystem>& files,
                                             const std::string& directory,
                                             std::chrono::milliseconds patience,
                                             const std::function<void()>& on_wait) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (true) {
    std::unique_ptr<DirectoryLock> gate = DirectoryLock::try_take(files, directory, kGateName);
    if (gate || !has_real_directory(*files, directory) ||
        std::chrono::steady_clock::now() >= deadline) {
      return gate;
    }
    on_wait();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

std::string make_directories(FileSystem& files, const std::string& path) {
  if (path.empty()) {
    fail(ErrorCode::invalid_argument, "the path of a directory is empty");
  }
  if (files.status(path).kind == FileStatus::Kind::missing) {
    const std::string parent = parent_path(path);
    if (parent != path) {
      make_directories(files, parent);
    }
    files.make_directory(path, FileAccess::shared);
    files.sync_directory(parent);
  }
  std::string resolved = files.resolve(path);
  if (files.status(resolved).kind != FileStatus::Kind::directory) {
    fail(ErrorCode::invalid_argument, path, " is not a directory");
  }
  return resolved;
}

bool has_real_directory(FileSystem& files, const std::string& path) {
  const FileStatus::Kind kind = files.status(path).kind;
  if (kind != FileStatus::Kind::missing && kind != FileStatus::Kind::directory) {
    fail(ErrorCode::already_exists, path, " is a file or a link, where a directory is needed");
  }
  return kind == FileStatus::Kind::directory;
}

std::unique_ptr<DirectoryLock> DirectoryLock::try_take(std::shared_ptr<FileSystem> files,
                                                       const std::string& directory,
                                                       std::string_view name) {
  std::string path = join_path(directory, name);
  std::unique_ptr<FileLock> lock;
  try {
    lock = files->try_lock(path);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) {
      throw;
    }
  }
  if (!lock) {
    return nullptr;
  }
  return std::make_unique<DirectoryLock>(std::move(files), std::move(path), std::move(lock));
}

std::unique_ptr<DirectoryLock> DirectoryLock::take_after_tidying(
    const std::shared_ptr<FileSystem>& files, const std::string& directory,
    const std::function<void()>& on_wait) {
  const auto gate = wait_for_gate(files, directory, std::chrono::minutes(1), on_wait);
  return try_take(files, directory);
}

DirectoryLock::DirectoryLock(std::shared_ptr<FileSystem> files, std::string path,
                             std::unique_ptr<FileLock> lock)
    : files_(std::move(files)), path_(std::move(path)), lock_(std::move(lock)), holder_(getpid()) {}

DirectoryLock::~DirectoryLock() {
  if (getpid() == holder_) {
    // A file that stays is harmless: it is what a crash leaves.
    best_effort([&] { files_->remove(path_); });
  }
}

TidyLock::TidyLock(const std::shared_ptr<FileSystem>& files, const std::string& directory)
    : gate_(wait_for_gate(files, directory, std::chrono::milliseconds(500), [] {})),
      lock_(gate_ ? DirectoryLock::try_take(files, directory) : nullptr) {}

}  // namespace colstash::detail
