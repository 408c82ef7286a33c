// A file system in memory that fails, fills up and loses power on request.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "colstash/error.h"
#include "colstash/file_system.h"

namespace colstash::testing {

/// Starts with an empty root, which is also the working directory. Has no symbolic links. Make it
/// with std::make_shared. Every method may be called from any thread.
class FaultyFileSystem final : public FileSystem,
                               public std::enable_shared_from_this<FaultyFileSystem> {
 public:
  /// Those from `create` on change something.
  enum class Operation {
    open,
    read,
    list,
    status,
    close,
    create,
    append,
    sync,
    lock,
    link,
    rename,
    remove,
    make_directory,
    remove_directory,
    sync_directory,
  };
  /// What a crash does to whatever was not synced.
  enum class Loss {
    nothing,     ///< Only the process died.
    everything,  ///< The power failed.
    random,      ///< The power failed, and each name and each file's tail had its own luck.
  };
  /// Runs before each operation, under no lock. It may throw, block or use the file system.
  using Hook = std::function<void(Operation, const std::string& path)>;

  std::atomic<std::uint64_t> bytes_read = 0;

  // Faults.

  void set_hook(Hook hook) {
    const std::scoped_lock lock(mutex_);
    hook_ = hook ? std::make_shared<Hook>(std::move(hook)) : nullptr;
  }
  /// Lets `skipped` operations of this kind pass, and fails the next one, once.
  void fail_once(Operation wanted, ErrorCode code = ErrorCode::io, std::int64_t skipped = 0) {
    auto left = std::make_shared<std::atomic<std::int64_t>>(skipped);
    set_hook([=](Operation operation, const std::string& path) {
      if (operation == wanted && (*left)-- == 0) {
        detail::fail(code, "injected fault at ", path);
      }
    });
  }
  /// An append that would take the files past `bytes` writes what fits, and throws disk_full.
  void set_capacity(std::uint64_t bytes = kNever) {
    const std::scoped_lock lock(mutex_);
    capacity_ = bytes;
  }
  /// Lets `changes` more changes pass. From then until restart(), every operation fails.
  void crash_after(std::uint64_t changes) {
    const std::scoped_lock lock(mutex_);
    changes_left_ = changes;
  }
  bool crashed() const {
    const std::scoped_lock lock(mutex_);
    return crashed_;
  }
  /// Comes back from a crash, or from one that happens now.
  void restart(Loss loss, std::uint64_t seed = 0) {
    const std::scoped_lock lock(mutex_);
    std::mt19937_64 random(seed);
    if (loss != Loss::nothing) {
      lose_unsynced(*root_, loss == Loss::random ? &random : nullptr);
    }
    crashed_ = false;
    changes_left_ = kNever;
  }
  /// Makes the paths that start with `prefix` count as tmpfs.
  void set_in_memory(std::string prefix) {
    const std::scoped_lock lock(mutex_);
    in_memory_ = std::move(prefix);
  }

  /// From now on it is like a file system that overrides only the methods that it must.
  void refuse_leases(bool refuse = true) { has_leases_ = !refuse; }

  // Looking and damaging. These pass no hook and never fail on request.

  /// The paths of all files, in order.
  std::vector<std::string> files() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> paths;
    visit_files(*root_, "", [&](const std::string& path, const Node&) { paths.push_back(path); });
    return paths;
  }
  std::vector<std::byte> contents(const std::string& path) const {
    const std::scoped_lock lock(mutex_);
    return find(path)->bytes;
  }
  /// Replaces the bytes of a file in place, or makes the file.
  void overwrite(const std::string& path, std::vector<std::byte> bytes) {
    const std::scoped_lock lock(mutex_);
    Node& node = *find_or_make(path);
    node.bytes = std::move(bytes);
    node.synced_size = node.bytes.size();
  }
  /// Bytes in files that have a name.
  std::uint64_t used() const {
    const std::scoped_lock lock(mutex_);
    return count_bytes();
  }
  /// Files that are open now, locks not included.
  std::size_t open_files() const { return open_files_; }

  // FileSystem.

  std::unique_ptr<File> open(const std::string& path) override {
    const auto lock = begin(Operation::open, path);
    return std::make_unique<OpenFile>(shared_from_this(), find_file(path), path);
  }
  std::unique_ptr<File> create(const std::string& path, FileAccess /*access*/) override {
    const auto lock = begin(Operation::create, path);
    if (try_find(path)) {
      detail::fail(ErrorCode::already_exists, "cannot create ", path, ": it exists");
    }
    return std::make_unique<OpenFile>(shared_from_this(), find_or_make(path), path);
  }
  std::unique_ptr<FileLock> try_lock(const std::string& path) override {
    const auto lock = begin(Operation::lock, path);
    const NodePointer node = find_or_make(path);
    return node->locked.exchange(true) ? nullptr : std::make_unique<Lock>(node);
  }
  void rename(const std::string& from, const std::string& to) override {
    const auto lock = begin(Operation::rename, from);
    const NodePointer node = find(from);
    const NodePointer target = find(to + "/..");
    unlink(from);
    target->entries[split(to).back()] = node;
  }
  void remove(const std::string& path) override {
    const auto lock = begin(Operation::remove, path);
    if (const NodePointer node = try_find(path); node && node->directory) {
      detail::fail(ErrorCode::io, "cannot remove ", path, ": it is a directory");
    }
    unlink(path);
  }
  bool make_directory(const std::string& path, FileAccess /*access*/) override {
    const auto lock = begin(Operation::make_directory, path);
    if (try_find(path)) {
      return false;
    }
    find_or_make(path)->directory = true;
    return true;
  }
  bool remove_directory(const std::string& path) override {
    const auto lock = begin(Operation::remove_directory, path);
    if (const NodePointer node = try_find(path); node && !node->entries.empty()) {
      return false;
    }
    unlink(path);
    return true;
  }
  void sync_directory(const std::string& path) override {
    const auto lock = begin(Operation::sync_directory, path);
    const NodePointer node = find(path);
    node->synced_entries = node->entries;
  }
  std::vector<std::string> list(const std::string& path) override {
    const auto lock = begin(Operation::list, path);
    std::vector<std::string> names;
    const NodePointer directory = find(path);
    for (const auto& [name, node] : directory->entries) {
      names.push_back(name);
    }
    return names;
  }
  FileStatus status(const std::string& path) override {
    const auto lock = begin(Operation::status, path);
    const NodePointer node = try_find(path);
    if (!node) {
      return {};
    }
    return {node->directory ? FileStatus::Kind::directory : FileStatus::Kind::file,
            node->bytes.size(), true};
  }
  std::string resolve(const std::string& path) override {
    const auto lock = begin(Operation::status, path);
    find(path);
    std::string resolved;
    for (const std::string& name : split(path)) {
      resolved += "/" + name;
    }
    return resolved.empty() ? "/" : resolved;
  }
  bool in_memory(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    return in_memory_ && path.starts_with(*in_memory_);
  }
  LeasedFile open_leased(const std::string& path) override {
    if (!has_leases_) {
      return FileSystem::open_leased(path);
    }
    const auto lock = begin(Operation::open, path);
    const NodePointer node = find_file(path);
    return {std::make_unique<OpenFile>(shared_from_this(), node, path),
            std::make_unique<Lease>(node)};
  }
  bool is_leased(const std::string& path) override {
    const auto lock = begin(Operation::status, path);
    return find(path)->leases != 0;
  }
  void link(const std::string& from, const std::string& to) override {
    if (!has_leases_) {
      return;
    }
    const auto lock = begin(Operation::link, from);
    if (const NodePointer node = try_find(from)) {
      find(to + "/..")->entries[split(to).back()] = node;
    }
  }

 private:
  static constexpr std::uint64_t kNever = std::numeric_limits<std::uint64_t>::max();

  struct Node;
  using NodePointer = std::shared_ptr<Node>;
  using Entries = std::map<std::string, NodePointer>;

  struct Node {
    bool directory = false;
    std::vector<std::byte> bytes{};
    std::size_t synced_size = 0;
    Entries entries{};
    Entries synced_entries{};
    std::atomic<bool> locked{false};
    std::atomic<int> leases{0};
  };

  class Lock final : public FileLock {
   public:
    explicit Lock(NodePointer node) : node_(std::move(node)) {}
    ~Lock() override { node_->locked = false; }

   private:
    NodePointer node_;
  };

  class Lease final : public FileLock {
   public:
    explicit Lease(NodePointer node) : node_(std::move(node)) { ++node_->leases; }
    ~Lease() override { --node_->leases; }

   private:
    NodePointer node_;
  };

  class OpenFile final : public File {
   public:
    OpenFile(std::shared_ptr<FaultyFileSystem> owner, NodePointer node, std::string path)
        : owner_(std::move(owner)), node_(std::move(node)), path_(std::move(path)) {
      ++owner_->open_files_;
    }
    ~OpenFile() override { --owner_->open_files_; }

    std::uint64_t size() const override {
      const auto lock = owner_->begin(Operation::status, path_);
      return node_->bytes.size();
    }
    std::size_t read(std::uint64_t offset, std::span<std::byte> out) const override {
      const auto lock = owner_->begin(Operation::read, path_);
      const std::size_t start = std::min<std::uint64_t>(offset, node_->bytes.size());
      const std::size_t count = std::min(out.size(), node_->bytes.size() - start);
      std::copy_n(node_->bytes.data() + start, count, out.data());
      owner_->bytes_read += count;
      return count;
    }
    void append(std::span<const std::byte> bytes) override {
      const auto lock = owner_->begin(Operation::append, path_);
      const std::size_t count = std::min<std::uint64_t>(bytes.size(), owner_->room());
      node_->bytes.insert(node_->bytes.end(), bytes.data(), bytes.data() + count);
      if (count < bytes.size()) {
        detail::fail(ErrorCode::disk_full, "cannot write ", path_, ": No space left on device");
      }
    }
    void sync() override {
      const auto lock = owner_->begin(Operation::sync, path_);
      node_->synced_size = node_->bytes.size();
    }
    void close() override { const auto lock = owner_->begin(Operation::close, path_); }

   private:
    std::shared_ptr<FaultyFileSystem> owner_;
    NodePointer node_;
    std::string path_;
  };

  std::unique_lock<std::mutex> begin(Operation operation, const std::string& path) {
    std::unique_lock lock(mutex_);
    if (const std::shared_ptr<Hook> hook = hook_) {
      lock.unlock();
      (*hook)(operation, path);
      lock.lock();
    }
    if (operation >= Operation::create && changes_left_-- == 0) {
      crashed_ = true;
    }
    if (crashed_) {
      detail::fail(ErrorCode::io, "crashed before reaching ", path);
    }
    return lock;
  }

  static std::vector<std::string> split(const std::string& path) {
    std::vector<std::string> names;
    for (std::size_t start = 0; start < path.size();) {
      const std::size_t end = std::min(path.find('/', start), path.size());
      const std::string name = path.substr(start, end - start);
      if (name == ".." && !names.empty()) {
        names.pop_back();
      } else if (!name.empty() && name != "." && name != "..") {
        names.push_back(name);
      }
      start = end + 1;
    }
    return names;
  }

  NodePointer try_find(const std::string& path) const {
    NodePointer node = root_;
    for (const std::string& name : split(path)) {
      const auto entry = node->entries.find(name);
      if (entry == node->entries.end()) {
        return nullptr;
      }
      node = entry->second;
    }
    return node;
  }
  NodePointer find(const std::string& path) const {
    NodePointer node = try_find(path);
    if (!node) {
      detail::fail(ErrorCode::not_found, "cannot find ", path, ": No such file or directory");
    }
    return node;
  }
  NodePointer find_file(const std::string& path) const {
    NodePointer node = find(path);
    if (node->directory) {
      detail::fail(ErrorCode::io, "cannot open ", path, ": it is not a regular file");
    }
    return node;
  }
  NodePointer find_or_make(const std::string& path) {
    NodePointer& node = find(path + "/..")->entries[split(path).back()];
    if (!node) {
      node = std::make_shared<Node>();
    }
    return node;
  }
  void unlink(const std::string& path) {
    if (const NodePointer parent = try_find(path + "/..")) {
      parent->entries.erase(split(path).back());
    }
  }

  static void visit_files(const Node& directory, const std::string& path,
                          const std::function<void(const std::string&, const Node&)>& visit) {
    for (const auto& [name, node] : directory.entries) {
      if (node->directory) {
        visit_files(*node, detail::message(path, "/", name), visit);
      } else {
        visit(detail::message(path, "/", name), *node);
      }
    }
  }
  std::uint64_t count_bytes() const {
    std::uint64_t total = 0;
    visit_files(*root_, "",
                [&](const std::string&, const Node& node) { total += node.bytes.size(); });
    return total;
  }
  std::uint64_t room() const {
    return capacity_ == kNever ? kNever : capacity_ - std::min(capacity_, count_bytes());
  }

  // With no `luck`, all that was not synced is lost.
  static void lose_unsynced(Node& node, std::mt19937_64* luck) {
    const std::size_t unsynced = node.bytes.size() - node.synced_size;
    node.synced_size += luck != nullptr ? (*luck)() % (unsynced + 1) : 0;
    node.bytes.resize(node.synced_size);

    const auto lucky = [&] { return luck != nullptr && (*luck)() % 2 == 0; };
    std::erase_if(node.synced_entries, [&](const auto& entry) {
      return !node.entries.contains(entry.first) && lucky();
    });
    for (const auto& [name, child] : node.entries) {
      if (lucky()) {
        node.synced_entries[name] = child;
      }
    }
    node.entries = node.synced_entries;
    for (const auto& [name, child] : node.entries) {
      lose_unsynced(*child, luck);
    }
  }

  static NodePointer make_root() {
    NodePointer root = std::make_shared<Node>();
    root->directory = true;
    return root;
  }

  mutable std::mutex mutex_;  // guards all that is not atomic, nodes included
  const NodePointer root_ = make_root();
  std::shared_ptr<Hook> hook_;
  std::uint64_t capacity_ = kNever;
  std::uint64_t changes_left_ = kNever;
  bool crashed_ = false;
  std::optional<std::string> in_memory_;
  std::atomic<std::size_t> open_files_{0};
  std::atomic<bool> has_leases_{true};
};

}  // namespace colstash::testing
