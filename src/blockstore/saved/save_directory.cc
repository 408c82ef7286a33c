#include "blockstore/saved/save_directory.h"

#include <algorithm>
#include <utility>

#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/saved/file_names.h"
#include "blockstore/saved/manifest.h"
#include "blockstore/saved/saved_file.h"

namespace colstash::detail {
namespace {

// Beside our block files, even one that is damaged past recognition.
bool is_our_manifest(FileSystem& files, const std::string& directory, bool beside_blocks) {
  try {
    read_manifest(files, directory);
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::corrupt) {
      throw;
    }
  }
  return beside_blocks || begins_like_manifest(*files.open(join_path(directory, kManifestName)));
}

}  // namespace

void refuse_foreign_files(FileSystem& files, const std::string& directory) {
  const std::vector<std::string> names = files.list(directory);
  for (const std::string& name : names) {
    if (!is_part_of_save(name) ||
        files.status(join_path(directory, name)).kind == FileStatus::Kind::directory ||
        (name == kManifestName &&
         !is_our_manifest(files, directory, std::ranges::any_of(names, is_block_name)))) {
      refuse_foreign_file(directory, name);
    }
  }
}

SaveDirectory::SaveDirectory(std::shared_ptr<FileSystem> files, std::string path,
                             std::uint64_t stage_key)
    : files_(std::move(files)), path_(std::move(path)), stage_key_(stage_key) {}

SavedBlock SaveDirectory::add(const Block& block, std::size_t partition,
                              const std::function<void()>& on_write) const {
  SavedBlock saved;
  write_atomically([&](File& file) {
    saved = stream_block(block, partition, stage_key_, [&](Bytes bytes) {
      file.append(bytes);
      on_write();
    });
    return saved.file;
  });
  return saved;
}

void SaveDirectory::write_lineage(std::vector<std::byte> lineage) const {
  write_file(kLineageName,
             manifest_bytes({.stage_key = stage_key_, .lineage = std::move(lineage)}));
}

void SaveDirectory::commit(Schema schema, std::vector<SavedBlock> blocks,
                           std::vector<std::byte> lineage) const {
  const std::vector<std::byte> bytes = manifest_bytes({.schema = std::move(schema),
                                                       .blocks = std::move(blocks),
                                                       .stage_key = stage_key_,
                                                       .lineage = std::move(lineage)});
  sync();
  files_->link(join_path(path_, kManifestName), join_path(path_, old_manifest_name()));
  write_file(kManifestName, bytes);
  sync();
  best_effort([&] { remove_lineage(); });
}

void SaveDirectory::remove_temporaries() const {
  for (const std::string& name : names_where(is_temporary_name)) {
    files_->remove(join_path(path_, name));
  }
}

void SaveDirectory::remove_unlisted(const TakeOver& take_over) const {
  remove_temporaries();
  if (const auto listed = files_listed_by(*files_, path_, {std::string(kManifestName)})) {
    remove_all_but(*listed, take_over);
  }
}

void SaveDirectory::remove_all() const {
  const std::string manifest = join_path(path_, kManifestName);
  if (files_->status(manifest).kind == FileStatus::Kind::file &&
      (!names_where(is_block_name).empty() || begins_like_manifest(*files_->open(manifest)))) {
    files_->rename(manifest, join_path(path_, old_manifest_name()));
  }
  remove_lineage();
  remove_all_but({}, [](const Unlisted& /*unlisted*/) {});
  remove_temporaries();
  // Taking and dropping a lock removes its file, which a reader that died while tidying has left.
  for (const std::string_view name : {kGateName, kLockName}) {
    if (files_->status(join_path(path_, name)).kind == FileStatus::Kind::file) {
      DirectoryLock::try_take(files_, path_, name);
    }
  }
  sync();
  files_->remove_directory(path_);
}

void SaveDirectory::remove_all_but(const FileNames& listed, const TakeOver& take_over) const {
  const OldManifests old = old_manifests(*files_, path_);
  const std::optional<FileNames> leased = files_listed_by(*files_, path_, old.in_use);
  if (!leased) {
    return;
  }
  Unlisted unlisted;
  std::vector<std::string> blocks;
  for (const std::string& name : names_where(is_block_name)) {
    if (listed.contains(name)) {
      continue;
    }
    if (leased->contains(name)) {
      unlisted.leased.insert(join_path(path_, name));
    } else {
      unlisted.removed.insert(join_path(path_, name));
      blocks.push_back(name);
    }
  }
  if (!unlisted.removed.empty() || !unlisted.leased.empty()) {
    take_over(unlisted);
  }
  remove_old_files(*files_, path_, blocks, old.unused);
}

void SaveDirectory::remove_lineage() const {
  const std::string path = join_path(path_, kLineageName);
  if (files_->status(path).kind == FileStatus::Kind::file) {
    files_->remove(path);
  }
}

void SaveDirectory::write_file(std::string_view name, std::span<const std::byte> bytes) const {
  write_atomically([&](File& file) {
    file.append(bytes);
    return std::string(name);
  });
}

// `fill` writes the file and returns the name that it is to have.
void SaveDirectory::write_atomically(const std::function<std::string(File&)>& fill) const {
  const std::string temporary = join_path(path_, temporary_name());
  std::unique_ptr<File> file = files_->create(temporary, FileAccess::shared);
  try {
    const std::string name = fill(*file);
    file->sync();
    file.reset();
    files_->rename(temporary, join_path(path_, name));
  } catch (...) {
    best_effort([&] { files_->remove(temporary); });
    throw;
  }
}

std::vector<std::string> SaveDirectory::names_where(
    const std::function<bool(const std::string&)>& wanted) const {
  std::vector<std::string> names = files_->list(path_);
  std::erase_if(names, std::not_fn(wanted));
  return names;
}

}  // namespace colstash::detail
