#include "blockstore/disk/spill_directory.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <utility>

#include "blockstore/disk/directories.h"
#include "blockstore/disk/file_bytes.h"
#include "blockstore/disk/paths.h"
#include "blockstore/disk/private_directory.h"
#include "colstash/error.h"
#include "colstash/inspect.h"
#include "memory/budget.h"

namespace colstash::detail {
namespace {

std::string temporary_directory() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): colstash never changes the environment.
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

[[noreturn]] void fail_to_spill(const std::string& name, const Error& cause) {
  const ErrorCode code = cause.code() == ErrorCode::disk_full ? cause.code() : ErrorCode::io;
  throw Error(code, message("spilling ", name, " failed: ", cause.what()), cause.error_number());
}

}  // namespace

class SpillDirectory::Space {
 public:
  explicit Space(SpillOptions options)
      : files_(options.file_system ? std::move(options.file_system) : posix_file_system()),
        warn_(std::move(options.warn)),
        budget_(options.limit) {
    if (!options.directory.empty()) {
      named_parent_ = prepare(options.directory);
    }
  }

  const std::shared_ptr<FileSystem>& files() const noexcept { return files_; }
  Budget& budget() noexcept { return budget_; }
  bool inherited() const noexcept { return getpid() != process_; }

  std::uint64_t next_number() noexcept { return next_number_++; }

  void refuse_forked_child() const {
    if (inherited()) {
      fail(ErrorCode::closed,
           "a forked child cannot use its parent's spill files; make a new store in the child");
    }
  }

  // The directory for new files. It is made if there is none yet, or if it is the one that a caller
  // found `missing`.
  std::shared_ptr<const PrivateDirectory> directory(const PrivateDirectory* missing = nullptr) {
    std::unique_lock lock(mutex_);
    if (directory_.get() != missing && directory_) {
      return directory_;
    }
    const bool first = !directory_;
    if (named_parent_) {
      directory_ =
          std::make_shared<PrivateDirectory>(files_, make_directories(*files_, *named_parent_));
      return directory_;
    }
    std::shared_ptr<const PrivateDirectory> made = make_temporary();
    directory_ = made;
    lock.unlock();
    if (warn_ && first && files_->in_memory(made->path())) {
      warn_(message("spilling to ", parent_path(made->path()),
                    ", which is itself in memory (tmpfs), frees no memory;",
                    " set spill_dir to a directory on a disk"));
    }
    return made;
  }

  void charge(std::uint64_t bytes, const std::string& name) {
    if (!budget_.reserve(bytes)) {
      fail(ErrorCode::disk_full, name, " does not fit on disk: ", budget_.used(),
           " bytes are in use and disk_limit is ", budget_.limit(), "; raise it or remove data");
    }
  }

 private:
  std::string prepare(const std::string& parent) const {
    std::string resolved = make_directories(*files_, parent);
    PrivateDirectory::sweep(files_, resolved);
    return resolved;
  }

  std::shared_ptr<const PrivateDirectory> make_temporary() const {
    const std::string usual = prepare(temporary_directory());
    if (files_->in_memory(usual)) {
      for (const char* other : {"/var/tmp", "/tmp"}) {
        std::shared_ptr<const PrivateDirectory> made;
        // It may be missing, or read-only, as in many containers.
        best_effort([&] {
          const std::string parent = files_->resolve(other);
          if (!files_->in_memory(parent)) {
            made = std::make_shared<PrivateDirectory>(files_, prepare(parent));
          }
        });
        if (made) {
          return made;
        }
      }
    }
    return std::make_shared<PrivateDirectory>(files_, usual);
  }

  const std::shared_ptr<FileSystem> files_;
  const std::function<void(const std::string&)> warn_;
  Budget budget_;
  const pid_t process_ = getpid();
  std::optional<std::string> named_parent_;

  std::atomic<std::uint64_t> next_number_{0};

  std::mutex mutex_;  // guards directory_
  std::shared_ptr<const PrivateDirectory> directory_;
};

SpillDirectory::SpillDirectory(SpillOptions options)
    : space_(std::make_shared<Space>(std::move(options))) {}

std::unique_ptr<SpillSink> SpillDirectory::sink(std::string name, Memory memory) const {
  return std::make_unique<SpillSink>(space_, std::move(name), std::move(memory));
}

std::shared_ptr<const BlockFile> SpillDirectory::copy(std::string name, const Block& block) const {
  SpillSink sink(space_, std::move(name), {});
  const BlockData& data = *data_of(block);
  for_each_segment(data, [&](Bytes segment) { sink.append(segment); });
  sink.close(data.footer().bytes());
  return sink.file();
}

std::uint64_t SpillDirectory::used() const noexcept {
  return space_->budget().used();
}

std::uint64_t SpillDirectory::peak() const noexcept {
  return space_->budget().peak();
}

bool SpillDirectory::has_room(std::uint64_t bytes) const noexcept {
  return bytes <= space_->budget().available();
}

SpillFile::SpillFile(std::shared_ptr<SpillDirectory::Space> space)
    : space_(std::move(space)), number_(space_->next_number()) {}

SpillFile::~SpillFile() {
  if (directory_ && !space_->inherited()) {
    best_effort([&] { space_->files()->remove(path()); });
  }
  space_->budget().release(size_);
}

std::unique_ptr<File> SpillFile::create() {
  directory_ = space_->directory();
  try {
    return space_->files()->create(path(), FileAccess::owner);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) {
      throw;
    }
  }
  directory_ = space_->directory(directory_.get());
  return space_->files()->create(path(), FileAccess::owner);
}

std::string SpillFile::path() const {
  return join_path(directory_->path(), message(number_, ".block"));
}

std::shared_ptr<const BlockData> SpillFile::open(const std::string& name,
                                                 const Memory& memory) const {
  return open_block_data([self = shared_from_this()] { return self->open_bytes(); }, name,
                         Origin::this_process, memory);
}

std::shared_ptr<const ByteStore> SpillFile::open_bytes() const {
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
  if (file->read(0, header) != header.size() || header != block_header(kFormatVersion)) {
    fail(ErrorCode::corrupt, "the header of the spill file ", path(), " is damaged");
  }
  auto bytes = std::make_shared<const FileBytes>(std::move(file));
  if (bytes->size() != size_) {
    fail(ErrorCode::corrupt, "the spill file ", path(), " has ", bytes->size(), " bytes, not ",
         size_);
  }
  return bytes;
}

SpillSink::SpillSink(std::shared_ptr<SpillDirectory::Space> space, std::string name, Memory memory)
    : space_(std::move(space)), name_(std::move(name)), memory_(std::move(memory)) {}

void SpillSink::append(Bytes segment) {
  space_->refuse_forked_child();
  if (!file_) {
    file_ = std::make_shared<SpillFile>(space_);
    write(block_header(kFormatVersion));
  }
  if (!output_) {
    fail(ErrorCode::io, "the spill file of ", name_, " takes no more: its write has ended");
  }
  write(segment);
}

std::shared_ptr<const BlockData> SpillSink::finish(Bytes footer) {
  close(footer);
  return file_->open(name_, memory_);
}

void SpillSink::close(Bytes footer) {
  append(footer);
  file_->checksum_ = Footer(footer).checksum();
  close_output();
}

std::shared_ptr<const ByteStore> SpillSink::read_back() {
  close_output();
  return file_->open_bytes();
}

void SpillSink::close_output() {
  try {
    std::exchange(output_, nullptr)->close();
  } catch (const Error& error) {
    fail_to_spill(name_, error);
  }
}

// The file is not synced: it is of no use after a crash.
void SpillSink::write(Bytes bytes) {
  // After an error the file may end in part of `bytes`, so only success puts this back.
  std::unique_ptr<File> output = std::move(output_);
  space_->charge(bytes.size(), name_);
  file_->size_ += bytes.size();
  try {
    if (!output) {
      output = file_->create();
    }
    output->append(bytes);
  } catch (const Error& error) {
    fail_to_spill(name_, error);
  }
  output_ = std::move(output);
}

}  // namespace colstash::detail
