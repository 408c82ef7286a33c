#include "blockstore/saved/saved_file.h"

#include <utility>

#include "blockstore/disk/paths.h"
#include "blockstore/saved/file_names.h"
#include "serde/format/footer.h"

namespace colstash {
namespace detail {
namespace {

class OpenFileBytes final : public ByteStore {
 public:
  OpenFileBytes(std::unique_ptr<File> file, std::shared_ptr<const ReadLease> lease)
      : lease_(std::move(lease)), file_(std::move(file)), size_(file_->size()) {}

  std::uint64_t size() const override { return size_; }
  void read(std::uint64_t offset, std::span<std::byte> out) const override {
    require_sound(file_->read(offset, out) == out.size(), "the file is cut short");
  }

 private:
  std::shared_ptr<const ReadLease> lease_;  // ends after the file is closed
  std::unique_ptr<File> file_;
  std::uint64_t size_;
};

std::shared_ptr<const BlockData> open_file(
    FileSystem& files, const std::string& path, Origin origin, const Memory& memory,
    const std::shared_ptr<const ReadLease>& lease = nullptr) {
  return open_block_data(std::make_shared<OpenFileBytes>(files.open(path), lease), path, origin,
                         memory);
}

void check_footer_is(const Footer& footer, const SavedBlock& saved, const std::string& name) {
  if (footer.checksum() != saved.checksum || footer.rows() != saved.rows ||
      footer.file_size() != saved.bytes) {
    fail(ErrorCode::corrupt, name, " is not the block that the manifest lists under that name:",
         " it was swapped or replaced");
  }
}

// Passes a block's file on, and describes it from the footer that was really written: that of a
// slice is not the footer of its block.
class DescribingSink final : public BlockSink {
 public:
  DescribingSink(const ByteSink& sink, std::size_t partition, std::uint64_t stage_key)
      : sink_(sink), partition_(partition), stage_key_(stage_key) {
    sink_(block_header());
  }

  void append(Bytes segment) override { sink_(segment); }
  std::shared_ptr<const BlockData> finish(Bytes footer) override {
    sink_(footer);
    saved_ = describe_block(Footer(footer), partition_, stage_key_);
    return nullptr;
  }

  const SavedBlock& saved() const { return saved_; }

 private:
  const ByteSink& sink_;
  std::size_t partition_;
  std::uint64_t stage_key_;
  SavedBlock saved_;
};

}  // namespace

SavedFile::SavedFile(std::shared_ptr<FileSystem> files, const std::string& directory,
                     SavedBlock saved, Origin origin, std::shared_ptr<const ReadLease> lease)
    : files_(std::move(files)),
      path_(join_path(directory, saved.file)),
      saved_(std::move(saved)),
      origin_(origin),
      lease_(std::move(lease)) {}

std::shared_ptr<const BlockData> SavedFile::open(const std::string& /*name*/,
                                                 const Memory& memory) const {
  std::shared_ptr<const BlockData> data;
  try {
    data = open_file(*files_, path_, origin_, memory, lease_);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::not_found) {
      fail(ErrorCode::corrupt, path_, " is missing: it was removed, or a later save replaced it");
    }
    throw;
  }
  check_footer_is(data->footer(), saved_, path_);
  return data;
}

SavedBlock describe_block(const Footer& footer, std::size_t partition, std::uint64_t stage_key) {
  return {block_file_name(partition, footer.checksum(), stage_key), footer.rows(),
          footer.file_size(), footer.checksum()};
}

SavedBlock stream_block(const Block& block, std::size_t partition, std::uint64_t stage_key,
                        const ByteSink& sink) {
  DescribingSink describing(sink, partition, stage_key);
  copy_block(block, describing);
  return describing.saved();
}

}  // namespace detail

Block open_block_file(const std::string& path, const OpenOptions& options) {
  const auto files = options.file_system ? options.file_system : posix_file_system();
  return detail::block_of(detail::open_file(*files, path, detail::Origin::outside, options.memory));
}

SavedBlock write_saved_block(const Block& block, std::size_t partition, const ByteSink& sink) {
  return detail::stream_block(block, partition, 0, sink);
}

void check_saved_block(const Block& block, const SavedBlock& saved) {
  detail::check_footer_is(detail::data_of(block)->footer(), saved, saved.file);
  if (block.count() != saved.rows) {
    detail::fail(ErrorCode::corrupt, "the block is only a slice of ", saved.file);
  }
}

}  // namespace colstash
