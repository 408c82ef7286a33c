// An open file, as the bytes of a block.
#pragma once

#include <memory>
#include <utility>

#include "colstash/file_system.h"
#include "serde/block/block_data.h"

namespace colstash::detail {

class FileBytes final : public ByteStore {
 public:
  /// It lets go of `lease` once the file is closed.
  explicit FileBytes(std::unique_ptr<File> file, std::shared_ptr<const void> lease = nullptr)
      : lease_(std::move(lease)), file_(std::move(file)), size_(file_->size()) {}

  std::uint64_t size() const override { return size_; }
  void read(std::uint64_t offset, std::span<std::byte> out) const override {
    require_sound(file_->read(offset, out) == out.size(), "the file is cut short");
  }
  void will_read(std::uint64_t offset, std::uint64_t size) const override {
    file_->will_read(offset, size);
  }

 private:
  std::shared_ptr<const void> lease_;
  std::unique_ptr<File> file_;
  std::uint64_t size_;
};

/// For a block that keeps its file open for as long as it is held.
inline OpenBytes kept_open(std::unique_ptr<File> file,
                           std::shared_ptr<const void> lease = nullptr) {
  return [bytes = std::make_shared<const FileBytes>(std::move(file), std::move(lease))] {
    return bytes;
  };
}

}  // namespace colstash::detail
