#include "blockstore/disk/spill_directory.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <utility>

#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/disk/private_directory.h"
#include "colstash/error.h"

namespace colstash::detail {
namespace {

std::string temporary_directory() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): colstash never changes the environment.
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

}  // namespace

class SpillDirectory::Space {
 public:
  explicit Space(SpillOptions options)
      : files_(options.file_system ? std::move(options.file_system) : posix_file_system()),
        warn_(std::move(options.warn)),
        limit_(options.limit) {
    if (!options.directory.empty()) {
      named_parent_ = prepare(options.directory);
    }
  }

  const std::shared_ptr<FileSystem>& files() const noexcept { return files_; }
  std::uint64_t used() const noexcept { return used_.load(); }
  std::uint64_t peak() const noexcept { return peak_.load(); }
  std::uint64_t limit() const noexcept { return limit_; }
  bool inherited() const noexcept { return getpid() != process_; }

  std::uint64_t next_number() noexcept { return next_number_++; }

  // Only after make_directory().
  std::string path(std::uint64_t number) const {
    return join_path(directory_->path(), message(number, ".block"));
  }

  void refuse_forked_child() const {
    if (inherited()) {
      fail(ErrorCode::closed,
           "a forked child cannot use its parent's spill files; make a new store in the child");
    }
  }

  void make_directory() {
    std::unique_lock lock(mutex_);
    if (directory_) {
      return;
    }
    const std::string parent = named_parent_ ? *named_parent_ : prepare(temporary_directory());
    directory_ = std::make_unique<PrivateDirectory>(files_, parent);
    lock.unlock();
    if (warn_ && !named_parent_ && files_->in_memory(parent)) {
      warn_(message("spilling to ", parent, ", which is itself in memory (tmpfs), frees no memory;",
                    " set spill_dir to a directory on a disk"));
    }
  }

  void charge(std::uint64_t bytes, const std::string& name) {
    std::uint64_t before = used_.load();
    do {
      if (bytes > limit_ - before) {
        fail(ErrorCode::disk_full, name, " does not fit on disk: ", before,
             " bytes are in use and disk_limit is ", limit_, "; raise it or remove data");
      }
    } while (!used_.compare_exchange_weak(before, before + bytes));
    std::uint64_t most = peak_.load();
    while (most < before + bytes && !peak_.compare_exchange_weak(most, before + bytes)) {
    }
  }

  void refund(std::uint64_t bytes) noexcept { used_ -= bytes; }

 private:
  std::string prepare(const std::string& parent) const {
    std::string resolved = make_directories(*files_, parent);
    PrivateDirectory::sweep(files_, resolved);
    return resolved;
  }

  const std::shared_ptr<FileSystem> files_;
  const std::function<void(const std::string&)> warn_;
  const std::uint64_t limit_;
  const pid_t process_ = getpid();
  std::optional<std::string> named_parent_;

  std::atomic<std::uint64_t> used_{0};
  std::atomic<std::uint64_t> peak_{0};
  std::atomic<std::uint64_t> next_number_{0};

  std::mutex mutex_;  // guards the making of directory_, which then never changes
  std::unique_ptr<PrivateDirectory> directory_;
};

SpillDirectory::SpillDirectory(SpillOptions options)
    : space_(std::make_shared<Space>(std::move(options))) {}

std::unique_ptr<SpillSink> SpillDirectory::sink(std::string name, Memory memory) const {
  return std::make_unique<SpillSink>(space_, std::move(name), std::move(memory));
}

std::uint64_t SpillDirectory::used() const noexcept {
  return space_->used();
}

std::uint64_t SpillDirectory::peak() const noexcept {
  return space_->peak();
}

std::uint64_t SpillDirectory::limit() const noexcept {
  return space_->limit();
}

SpillFile::SpillFile(std::shared_ptr<SpillDirectory::Space> space)
    : space_(std::move(space)), number_(space_->next_number()) {}

SpillFile::~SpillFile() {
  // Nothing is created before it is charged.
  if (size_ != 0 && !space_->inherited()) {
    best_effort([&] { space_->files()->remove(path()); });
  }
  space_->refund(size_);
}

std::string SpillFile::path() const {
  return space_->path(number_);
}

void SpillFile::read(std::uint64_t offset, std::span<std::byte> out) const {
  std::unique_ptr<File> file;
  try {
    file = space_->files()->open(path());
  } catch (const Error& error) {
    if (error.code() == ErrorCode::not_found) {
      fail(ErrorCode::corrupt, "the spill file ", path(), " is missing");
    }
    throw;
  }
  std::array<std::byte, kHeaderSize> header{};
  if (file->read(0, header) != header.size() || !std::ranges::equal(header, block_header())) {
    fail(ErrorCode::corrupt, "the header of the spill file ", path(), " is damaged");
  }
  if (file->size() != size_ || file->read(offset, out) != out.size()) {
    fail(ErrorCode::corrupt, "the spill file ", path(), " has ", file->size(), " bytes, not ",
         size_);
  }
}

SpillSink::SpillSink(std::shared_ptr<SpillDirectory::Space> space, std::string name, Memory memory)
    : space_(std::move(space)), name_(std::move(name)), memory_(std::move(memory)) {}

void SpillSink::append(Bytes segment) {
  space_->refuse_forked_child();
  if (!file_) {
    space_->make_directory();
    file_ = std::make_shared<SpillFile>(space_);
    write(block_header());
  }
  if (!output_) {
    fail(ErrorCode::io, "the spill file of ", name_, " takes no more: its write has ended");
  }
  write(segment);
}

std::shared_ptr<const BlockData> SpillSink::finish(Bytes footer) {
  append(footer);
  output_.reset();
  return open_block_data(file_, name_, Origin::this_process, memory_);
}

// The file is not synced: it is of no use after a crash.
void SpillSink::write(Bytes bytes) {
  // After an error the file may end in part of `bytes`, so only success puts this back.
  std::unique_ptr<File> output = std::move(output_);
  space_->charge(bytes.size(), name_);
  file_->size_ += bytes.size();
  try {
    if (!output) {
      output = space_->files()->create(file_->path(), FileAccess::owner);
    }
    output->append(bytes);
  } catch (const Error& error) {
    const bool full = error.code() == ErrorCode::disk_full;
    fail(full ? ErrorCode::disk_full : ErrorCode::io, "spilling ", name_,
         " failed: ", error.what());
  }
  output_ = std::move(output);
}

}  // namespace colstash::detail
