#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "blockstore/disk/paths.h"
#include "colstash/error.h"
#include "colstash/file_system.h"

namespace colstash {
namespace {

using detail::fail;

ErrorCode code_of(int error) {
  switch (error) {
    case ENOENT:
    case ENOTDIR:
      return ErrorCode::not_found;
    case EEXIST:
      return ErrorCode::already_exists;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return ErrorCode::disk_full;
    default:
      return ErrorCode::io;
  }
}

[[noreturn]] void fail_with_errno(const char* action, const std::string& path, int error = errno) {
  const std::string reason = std::generic_category().message(error);
  throw Error(code_of(error), detail::message("cannot ", action, " ", path, ": ", reason), error);
}

// The system would stop reading at a NUL, and so act on some other file.
const char* c_path(const std::string& path) {
  if (path.find('\0') != std::string::npos) {
    fail(ErrorCode::invalid_argument, "the path that begins ", path.c_str(), " holds a NUL byte");
  }
  return path.c_str();
}

template <class Call>
auto uninterrupted(Call call) {
  while (true) {
    const auto result = call();
    if (result >= 0 || errno != EINTR) {
      return result;
    }
  }
}

class Descriptor {
 public:
  // O_NONBLOCK does nothing to a regular file, but keeps a FIFO in its place from hanging us.
  Descriptor(const char* action, std::string path, int flags, mode_t mode = 0)
      : path_(std::move(path)), number_(uninterrupted([&] {
          return ::open(c_path(path_), flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, mode);
        })) {
    if (number_ < 0) {
      fail_with_errno(action, path_);
    }
  }
  Descriptor(Descriptor&& other) noexcept
      : path_(std::move(other.path_)), number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) {
      ::close(number_);
    }
  }

  int number() const { return number_; }
  const std::string& path() const { return path_; }

  void sync() const {
    if (uninterrupted([&] { return ::fsync(number_); }) != 0) {
      fail_with_errno("sync", path_);
    }
  }

  // It is not tried again after EINTR: the number may by then be another thread's.
  void close() {
    if (::close(std::exchange(number_, -1)) != 0) {
      fail_with_errno("close", path_);
    }
  }

  // Returns false, and sets errno, if the lock is not had.
  bool try_lock() const {
    return uninterrupted([&] { return ::flock(number_, LOCK_EX | LOCK_NB); }) == 0;
  }

  struct stat status() const {
    struct stat found = {};
    if (::fstat(number_, &found) != 0) {
      fail_with_errno("examine", path_);
    }
    return found;
  }

 private:
  std::string path_;
  int number_;
};

class PosixFile final : public File {
 public:
  explicit PosixFile(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  std::uint64_t size() const override {
    return static_cast<std::uint64_t>(descriptor_.status().st_size);
  }

  std::size_t read(std::uint64_t offset, std::span<std::byte> out) const override {
    std::size_t filled = 0;
    while (filled < out.size()) {
      const ssize_t count = uninterrupted([&] {
        return ::pread(descriptor_.number(), out.data() + filled, out.size() - filled,
                       static_cast<off_t>(offset + filled));
      });
      if (count < 0) {
        fail_with_errno("read", descriptor_.path());
      }
      if (count == 0) {
        break;
      }
      filled += static_cast<std::size_t>(count);
    }
    return filled;
  }

  // Linux cuts each request down to the device's read-ahead, which is often no more than this.
  void will_read(std::uint64_t offset, std::uint64_t size) const override {
    constexpr std::uint64_t kStep = std::uint64_t{256} << 10;
    for (const std::uint64_t end = offset + size; offset < end; offset += kStep) {
      ::posix_fadvise(descriptor_.number(), static_cast<off_t>(offset),
                      static_cast<off_t>(std::min(kStep, end - offset)), POSIX_FADV_WILLNEED);
    }
  }

  void append(std::span<const std::byte> bytes) override {
    while (!bytes.empty()) {
      const ssize_t count =
          uninterrupted([&] { return ::write(descriptor_.number(), bytes.data(), bytes.size()); });
      if (count < 0) {
        fail_with_errno("write", descriptor_.path());
      }
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    }
  }

  void sync() override { descriptor_.sync(); }
  void close() override { descriptor_.close(); }

 private:
  Descriptor descriptor_;
};

// flock() and not fcntl(): it excludes other holders in this process too.
class PosixLock final : public FileLock {
 public:
  explicit PosixLock(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  // A forked child shares the lock. So closing alone would not release it, and unlocking in the
  // child would take it from the parent.
  ~PosixLock() override {
    if (::getpid() == holder_) {
      ::flock(descriptor_.number(), LOCK_UN);
    }
  }

 private:
  Descriptor descriptor_;
  pid_t holder_ = ::getpid();
};

bool still_has_its_name(const Descriptor& descriptor) {
  const struct stat opened = descriptor.status();
  struct stat named = {};
  return ::lstat(descriptor.path().c_str(), &named) == 0 && named.st_dev == opened.st_dev &&
         named.st_ino == opened.st_ino;
}

Descriptor open_regular(const std::string& path) {
  Descriptor descriptor("open", path, O_RDONLY);
  if (!S_ISREG(descriptor.status().st_mode)) {
    fail(ErrorCode::io, "cannot open ", path, ": it is not a regular file");
  }
  return descriptor;
}

// A lease is a read lock on one byte, far past the end, that belongs to an open file description.
// Unlike flock(), such a lock can be seen without being contended for, and told from all others.
// It is never unlocked, since forked children share it: it ends with the description.
struct ByteRange {
  off_t start = 0;
  off_t length = 0;  // 0 is all the rest

  bool lock(const Descriptor& file) const {
    struct flock request = as_request(F_RDLCK);
    return uninterrupted([&] { return ::fcntl(file.number(), F_OFD_SETLK, &request); }) == 0;
  }

  // By another description than `file`.
  bool is_locked(const Descriptor& file) const {
    struct flock request = as_request(F_WRLCK);
    return uninterrupted([&] { return ::fcntl(file.number(), F_OFD_GETLK, &request); }) == 0 &&
           request.l_type != F_UNLCK;
  }

  struct flock as_request(short type) const {
    struct flock request = {};
    request.l_type = type;
    request.l_whence = SEEK_SET;
    request.l_start = start;
    request.l_len = length;
    return request;
  }
};

// Keeps a description open by mapping a page of it, which costs no descriptor.
class MappedLease final : public FileLock {
 public:
  static std::unique_ptr<FileLock> try_make(const Descriptor& locked) {
    auto lease = std::make_unique<MappedLease>();
    if (count <= kMost) {
      lease->page_ = ::mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, locked.number(), 0);
    }
    return lease->page_ != MAP_FAILED ? std::move(lease) : nullptr;
  }

  MappedLease() { ++count; }
  ~MappedLease() override {
    if (page_ != MAP_FAILED) {
      ::munmap(page_, 1);
    }
    --count;
  }

 private:
  // A quarter of the mappings that Linux allows a process by default.
  static constexpr std::size_t kMost = 16384;
  static inline std::atomic<std::size_t> count = 0;

  void* page_ = MAP_FAILED;
};

// For where a mapping will not do: on overlayfs, it holds the file underneath. These leases take at
// most a quarter of the process's descriptors.
class OpenLease final : public FileLock {
 public:
  static std::unique_ptr<FileLock> try_make(Descriptor locked) {
    auto lease = std::make_unique<OpenLease>(std::move(locked));
    struct rlimit limit = {};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return count <= limit.rlim_cur / 4 ? std::move(lease) : nullptr;
  }

  explicit OpenLease(Descriptor locked) : locked_(std::move(locked)) { ++count; }
  ~OpenLease() override { --count; }

 private:
  static inline std::atomic<std::size_t> count = 0;

  Descriptor locked_;
};

LeasedFile lease_file(const std::string& path) {
  // Each attempt but one is lost only to a save that ends within it.
  constexpr int kAttempts = 100;
  bool by_mapping = true;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const ByteRange own{static_cast<off_t>(detail::random_bits() >> 2), 1};
    Descriptor holder = open_regular(path);
    if (!own.lock(holder)) {
      break;
    }
    Descriptor file = open_regular(path);
    if (!own.is_locked(file)) {
      continue;  // the name has passed to another file
    }
    if (!by_mapping) {
      return {std::make_unique<PosixFile>(std::move(file)), OpenLease::try_make(std::move(holder))};
    }
    std::unique_ptr<FileLock> lease = MappedLease::try_make(holder);
    holder.close();
    if (lease && own.is_locked(file)) {
      return {std::make_unique<PosixFile>(std::move(file)), std::move(lease)};
    }
    by_mapping = false;
  }
  return {std::make_unique<PosixFile>(open_regular(path))};
}

class PosixFileSystem final : public FileSystem {
 public:
  std::unique_ptr<File> open(const std::string& path) override {
    return std::make_unique<PosixFile>(open_regular(path));
  }

  std::unique_ptr<File> create(const std::string& path, FileAccess access) override {
    const mode_t mode = access == FileAccess::owner ? 0600 : 0666;
    return std::make_unique<PosixFile>(Descriptor("create", path, O_RDWR | O_CREAT | O_EXCL, mode));
  }

  std::unique_ptr<FileLock> try_lock(const std::string& path) override {
    while (true) {
      Descriptor descriptor("lock", path, O_RDWR | O_CREAT | O_NOFOLLOW, 0666);
      if (!descriptor.try_lock()) {
        if (errno == EWOULDBLOCK) {
          return nullptr;
        }
        fail_with_errno("lock", path);
      }
      // The last holder may have removed the file between our opening it and locking it.
      if (still_has_its_name(descriptor)) {
        return std::make_unique<PosixLock>(std::move(descriptor));
      }
    }
  }

  std::unique_ptr<FileLock> try_lock_directory(const std::string& path) override {
    Descriptor descriptor("lock", path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (descriptor.try_lock()) {
      return std::make_unique<PosixLock>(std::move(descriptor));
    }
    return errno == EWOULDBLOCK ? nullptr : std::make_unique<FileLock>();
  }

  void rename(const std::string& from, const std::string& to) override {
    if (std::rename(c_path(from), c_path(to)) != 0) {
      fail_with_errno("rename", from);
    }
  }

  void remove(const std::string& path) override {
    if (::unlink(c_path(path)) != 0 && errno != ENOENT) {
      fail_with_errno("remove", path);
    }
  }

  bool make_directory(const std::string& path, FileAccess access) override {
    if (::mkdir(c_path(path), access == FileAccess::owner ? 0700 : 0777) == 0) {
      return true;
    }
    if (errno != EEXIST) {
      fail_with_errno("make the directory", path);
    }
    return false;
  }

  bool remove_directory(const std::string& path) override {
    if (::rmdir(c_path(path)) == 0 || errno == ENOENT) {
      return true;
    }
    if (errno != ENOTEMPTY && errno != EEXIST) {
      fail_with_errno("remove the directory", path);
    }
    return false;
  }

  void sync_directory(const std::string& path) override {
    try {
      Descriptor("sync", path, O_RDONLY | O_DIRECTORY).sync();
    } catch (const Error& error) {
      // Some file systems have no way to sync a directory, and none has for a directory that may be
      // written but not read, such as one of mode 1733.
      if (error.error_number() != EINVAL && error.error_number() != EACCES) {
        throw;
      }
    }
  }

  std::vector<std::string> list(const std::string& path) override {
    std::vector<std::string> names;
    try {
      for (const auto& entry : std::filesystem::directory_iterator(c_path(path))) {
        names.push_back(entry.path().filename());
      }
    } catch (const std::filesystem::filesystem_error& error) {
      fail_with_errno("list", path, error.code().value());
    }
    return names;
  }

  FileStatus status(const std::string& path) override {
    struct stat found = {};
    if (::lstat(c_path(path), &found) != 0) {
      if (code_of(errno) != ErrorCode::not_found) {
        fail_with_errno("examine", path);
      }
      return {};
    }
    FileStatus result{FileStatus::Kind::other, static_cast<std::uint64_t>(found.st_size),
                      found.st_uid == ::geteuid()};
    if (S_ISREG(found.st_mode)) {
      result.kind = FileStatus::Kind::file;
    } else if (S_ISDIR(found.st_mode)) {
      result.kind = FileStatus::Kind::directory;
    }
    return result;
  }

  std::string resolve(const std::string& path) override {
    std::error_code error;
    std::string resolved = std::filesystem::canonical(c_path(path), error);
    if (error) {
      fail_with_errno("find", path, error.value());
    }
    return resolved;
  }

  bool in_memory(const std::string& path) override {
    struct statfs found = {};
    return ::statfs(c_path(path), &found) == 0 &&
           (found.f_type == TMPFS_MAGIC || found.f_type == RAMFS_MAGIC);
  }

  LeasedFile open_leased(const std::string& path) override { return lease_file(path); }

  bool is_leased(const std::string& path) override {
    return ByteRange().is_locked(open_regular(path));
  }

  void link(const std::string& from, const std::string& to) override {
    // EPERM is also the answer for a file that this user neither owns nor may write.
    if (::link(c_path(from), c_path(to)) != 0 && errno != ENOENT && errno != EPERM &&
        errno != EACCES && errno != EOPNOTSUPP && errno != ENOSYS && errno != EMLINK &&
        errno != EXDEV && errno != EINVAL) {
      fail_with_errno("link", from);
    }
  }
};

}  // namespace

std::shared_ptr<FileSystem> posix_file_system() {
  return std::make_shared<PosixFileSystem>();
}

}  // namespace colstash
