// The one interface through which colstash reaches files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "colstash/export.h"

namespace colstash {

/// An open file. It stays readable after its name is removed or replaced.
class COLSTASH_API File {
 public:
  virtual ~File() = default;

  virtual std::uint64_t size() const = 0;
  /// Fills `out` and returns how much it filled, which is less only at the end of the file. Any
  /// number of threads may read at once.
  virtual std::size_t read(std::uint64_t offset, std::span<std::byte> out) const = 0;
  /// Hears that a range is about to be read, and may start to fetch it. It must not wait for that.
  virtual void will_read(std::uint64_t /*offset*/, std::uint64_t /*size*/) const {}
  /// Adds all of `bytes` at the end. If it throws, it may have added some.
  virtual void append(std::span<const std::byte> bytes) = 0;
  /// Makes the contents survive a power failure. The name needs FileSystem::sync_directory().
  virtual void sync() = 0;
  /// The last call on a file that was written. It throws if the contents did not all arrive, which
  /// is how a network file system reports a full quota. Destroying a file closes it in silence.
  virtual void close() {}
};

/// A lock or a lease, held until it is destroyed or its process ends. Destroying the copy that a
/// forked child inherits takes nothing from its parent.
class COLSTASH_API FileLock {
 public:
  virtual ~FileLock() = default;
};

struct LeasedFile {
  std::unique_ptr<File> file;
  std::unique_ptr<FileLock> lease{};  ///< It may outlive `file`. Null if none could be had.
};

/// What a path names. A symbolic link is described itself, and not followed.
struct FileStatus {
  enum class Kind { missing, file, directory, other };

  Kind kind = Kind::missing;
  std::uint64_t size = 0;
  bool owned = false;  ///< By the user that this process runs as.
};

/// Who may read a new file or directory.
enum class FileAccess {
  owner,   ///< Only this user.
  shared,  ///< Whoever the process's umask allows.
};

/// Paths are separated by '/'. Every method may be called from any thread. A failure throws an
/// Error that names the path: ErrorCode::not_found, already_exists, disk_full or io. It carries the
/// `errno`, if there is one.
class COLSTASH_API FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// Opens a regular file for reading.
  virtual std::unique_ptr<File> open(const std::string& path) = 0;
  /// Makes an empty file for appending. The name must be free.
  virtual std::unique_ptr<File> create(const std::string& path, FileAccess access) = 0;
  /// Locks the file, making it if need be; or returns null if anyone holds it, in this process or
  /// another. The holder may remove the file, and the next to ask then locks a new one.
  virtual std::unique_ptr<FileLock> try_lock(const std::string& path) = 0;
  /// Locks a directory itself, which tells cleaners such as systemd-tmpfiles that it is in use; or
  /// returns null if anyone holds it. Where that cannot be done, the lock holds nothing.
  virtual std::unique_ptr<FileLock> try_lock_directory(const std::string& /*path*/) {
    return std::make_unique<FileLock>();
  }
  /// Gives a file or directory another name in one step, replacing any file of that name.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// Removes a file or a symbolic link, if there is one.
  virtual void remove(const std::string& path) = 0;

  /// Makes one directory. Returns false if the name is taken.
  virtual bool make_directory(const std::string& path, FileAccess access) = 0;
  /// Removes a directory, if there is one. Returns false if it is not empty.
  virtual bool remove_directory(const std::string& path) = 0;
  /// Makes the names made, changed and removed in a directory survive a power failure.
  virtual void sync_directory(const std::string& path) = 0;
  /// The names in a directory, in any order, without "." and "..".
  virtual std::vector<std::string> list(const std::string& path) = 0;

  virtual FileStatus status(const std::string& path) = 0;
  /// The absolute path of something that exists, free of symbolic links, "." and "..".
  virtual std::string resolve(const std::string& path) = 0;
  /// Whether files in this directory take memory, as they do on tmpfs.
  virtual bool in_memory(const std::string& /*path*/) { return false; }

  // With all three of these, a saved dataset's files stay for as long as any process reads them.

  /// As open(), with a lease that began while the file still had this name. A file may have any
  /// number of leases, and they hinder nothing. Taking one must not need the right to write.
  virtual LeasedFile open_leased(const std::string& path) { return {open(path)}; }
  /// Whether anyone has a lease on the file, in this process or another, under any of its names.
  virtual bool is_leased(const std::string& /*path*/) { return false; }
  /// Gives a file a second name, which must be free. Does nothing if there is no such file, or
  /// where that cannot be done.
  virtual void link(const std::string& /*from*/, const std::string& /*to*/) {}
};

/// The operating system's files. Used when no other file system is given.
COLSTASH_API std::shared_ptr<FileSystem> posix_file_system();

}  // namespace colstash
