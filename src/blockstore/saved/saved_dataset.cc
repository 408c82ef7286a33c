#include <algorithm>
#include <utility>

#include "blockstore/disk/paths.h"
#include "blockstore/saved/file_names.h"
#include "blockstore/saved/manifest.h"
#include "blockstore/saved/saved_file.h"
#include "colstash/saved.h"

namespace colstash {
namespace {

using detail::join_path;

// A file that is merely called "manifest" may be anyone's.
bool holds_dataset(FileSystem& files, const std::string& directory,
                   const std::vector<std::string>& names) {
  if (std::ranges::find(names, kManifestName) == names.end()) {
    return false;
  }
  const std::string path = join_path(directory, kManifestName);
  if (files.status(path).kind == FileStatus::Kind::directory) {
    return false;
  }
  return std::ranges::any_of(names, detail::is_listable_name) ||
         detail::begins_like_manifest(*files.open(path));
}

void search(FileSystem& files, const std::string& directory, std::vector<SavedPath>& found) {
  std::vector<std::string> names = files.list(directory);
  std::ranges::sort(names);
  const bool is_dataset = holds_dataset(files, directory, names);
  if (is_dataset) {
    found.push_back({SavedPath::Kind::dataset, directory});
  }
  for (const std::string& name : names) {
    const std::string path = join_path(directory, name);
    const FileStatus::Kind kind = files.status(path).kind;
    if (kind == FileStatus::Kind::directory) {
      search(files, path, found);
    } else if (kind == FileStatus::Kind::file && !is_dataset &&
               name.ends_with(detail::kBlockSuffix)) {
      found.push_back({SavedPath::Kind::block_file, path});
    }
  }
}

}  // namespace

SavedDataset::SavedDataset(const std::string& directory, OpenOptions options)
    : directory_(directory), options_(std::move(options)) {
  if (!options_.file_system) {
    options_.file_system = posix_file_system();
  }
  auto lease = std::make_shared<detail::ReadLease>(options_.file_system);
  manifest_ = lease->take(directory);
  lease_ = std::move(lease);
}

std::string SavedDataset::path(std::size_t partition) const {
  if (partition >= manifest_.blocks.size()) {
    detail::fail(ErrorCode::invalid_argument, directory_, " has no partition ", partition,
                 ": it has ", manifest_.blocks.size());
  }
  return join_path(directory_, manifest_.blocks[partition].file);
}

Block SavedDataset::block(std::size_t partition) const {
  const std::string name = path(partition);
  const detail::SavedFile file(options_.file_system, directory_, manifest_.blocks[partition],
                               detail::Origin::outside, lease_);
  return detail::block_of(file.open(name, options_.memory));
}

std::vector<SavedPath> find_saved(const std::string& path, const OpenOptions& options) {
  const auto files = options.file_system ? options.file_system : posix_file_system();
  if (files->status(files->resolve(path)).kind != FileStatus::Kind::directory) {
    return {{SavedPath::Kind::block_file, path}};
  }
  std::vector<SavedPath> found;
  search(*files, path, found);
  return found;
}

}  // namespace colstash
