#include "blockstore/saved/earlier_save.h"

#include <utility>

#include "blockstore/cache/pin.h"
#include "blockstore/disk/paths.h"
#include "blockstore/saved/file_names.h"
#include "blockstore/saved/manifest.h"
#include "blockstore/saved/saved_file.h"

namespace colstash::detail {

EarlierSave::EarlierSave(StoreCore& core, std::string directory)
    : core_(core), directory_(std::move(directory)) {
  try {
    Manifest manifest = read_manifest(*core.options().file_system, directory_);
    // The name of a stage's file vouches for what it was made from.
    if (manifest.stage_key == 0) {
      blocks_ = std::move(manifest.blocks);
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found && error.code() != ErrorCode::corrupt) {
      throw;
    }
  }
}

std::optional<SavedBlock> EarlierSave::find(const Block& block, std::size_t partition,
                                            const CallWatch& watch) const {
  if (partition >= blocks_.size()) {
    return std::nullopt;
  }
  const SavedBlock& saved = blocks_[partition];
  const Footer footer = data_of(block)->footer();
  const bool is_same = saved.checksum == footer.checksum() && saved.rows == footer.rows() &&
                       saved.bytes == footer.file_size() && partition_of(saved.file) == partition;
  if (is_same && (is_only_copy(saved, block) || is_intact(saved, watch))) {
    return saved;
  }
  return std::nullopt;
}

// Pinning it has checked the file's header, length and footer.
bool EarlierSave::is_only_copy(const SavedBlock& saved, const Block& block) const {
  const EntryPointer& entry = static_cast<const Pin&>(*data_of(block)).entry();
  const NewBlock copies = core_.cache().peek({entry->id(), entry->dataset});
  return !copies.data && copies.file &&
         copies.file->identity().path == join_path(directory_, saved.file);
}

bool EarlierSave::is_intact(const SavedBlock& saved, const CallWatch& watch) const {
  const SavedFile file(core_.options().file_system, directory_, saved, Origin::this_process);
  try {
    for_each_segment(*file.open(file.path(), core_.reader_memory()),
                     [&](Bytes /*segment*/) { watch.check(); });
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::corrupt && error.code() != ErrorCode::io &&
        error.code() != ErrorCode::unsupported) {
      throw;
    }
    return false;
  }
}

}  // namespace colstash::detail
