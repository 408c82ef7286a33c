#include "blockstore/saved/saved_file.h"

#include <utility>

#include "blockstore/disk/file_bytes.h"
#include "blockstore/disk/paths.h"
#include "blockstore/saved/file_names.h"
#include "serde/format/footer.h"

namespace colstash {
namespace detail {
namespace {

void check_footer_is(const Footer& footer, const SavedBlock& saved, const std::string& name) {
  if (footer.checksum() != saved.checksum || footer.rows() != saved.rows ||
      footer.file_size() != saved.bytes) {
    fail(ErrorCode::corrupt, name, " is not the block that the manifest lists under that name:",
         " it was swapped or replaced");
  }
}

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
    data = open_block_data(kept_open(files_->open(path_), lease_), path_, origin_, memory,
                           rereads_.record());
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
  if (!data_of(block)->trusted()) {
    block.verify();
  }
  SavedBlock saved;
  write_block(block, sink,
              [&](const Footer& footer) { saved = describe_block(footer, partition, stage_key); });
  return saved;
}

}  // namespace detail

Block open_block_file(const std::string& path, const OpenOptions& options) {
  const auto files = options.file_system ? options.file_system : posix_file_system();
  return detail::block_of(detail::open_block_data(detail::kept_open(files->open(path)), path,
                                                  detail::Origin::outside, options.memory));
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
