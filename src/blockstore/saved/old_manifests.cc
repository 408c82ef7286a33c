#include "blockstore/saved/old_manifests.h"

#include <algorithm>
#include <functional>
#include <set>

#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/saved/file_names.h"
#include "blockstore/saved/manifest.h"
#include "colstash/error.h"

namespace colstash::detail {
namespace {

using Paths = std::set<std::string>;

// Those who look without the lock may find that a file or directory has just been tidied away.
template <class Look>
void unless_gone(const Look& look) {
  try {
    look();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) {
      throw;
    }
  }
}

Paths unused_manifests(FileSystem& files, const std::vector<std::string>& directories) {
  Paths paths;
  for (const std::string& directory : directories) {
    unless_gone([&] {
      for (const std::string& name : old_manifests(files, directory).unused) {
        paths.insert(join_path(directory, name));
      }
    });
  }
  return paths;
}

// Files that no manifest has listed are left alone: they may be those of an interrupted stage.
void remove_unused(FileSystem& files, const std::string& directory) {
  OldManifests old = old_manifests(files, directory);
  old.in_use.emplace_back(kManifestName);
  const std::optional<FileNames> kept = files_listed_by(files, directory, old.in_use);
  const std::optional<FileNames> unused = files_listed_by(files, directory, old.unused);
  if (kept && unused) {
    std::vector<std::string> blocks;
    std::ranges::copy_if(*unused, std::back_inserter(blocks), [&](const std::string& name) {
      return is_block_name(name) && !kept->contains(name);
    });
    remove_old_files(files, directory, blocks, old.unused);
  }
}

// It looks again each time that it has unlocked, for the readers who left meanwhile.
void while_any_unused(const std::shared_ptr<FileSystem>& files, const std::string& locked,
                      const std::function<Paths()>& find,
                      const std::function<void(const Paths&)>& remove) {
  Paths tried;
  for (Paths found = find(); !found.empty() && found != tried; found = find()) {
    const TidyLock lock(files, locked);
    if (!lock.held()) {
      return;
    }
    remove(found);
    tried = std::move(found);
  }
}

}  // namespace

std::vector<std::string> old_manifest_names(FileSystem& files, const std::string& directory) {
  std::vector<std::string> names = files.list(directory);
  std::erase_if(names, std::not_fn(is_old_manifest_name));
  return names;
}

OldManifests old_manifests(FileSystem& files, const std::string& directory) {
  OldManifests old;
  for (const std::string& name : old_manifest_names(files, directory)) {
    bool leased = false;
    unless_gone([&] { leased = files.is_leased(join_path(directory, name)); });
    (leased ? old.in_use : old.unused).push_back(name);
  }
  return old;
}

std::optional<FileNames> files_listed_by(FileSystem& files, const std::string& directory,
                                         const std::vector<std::string>& manifests) {
  FileNames listed;
  for (const std::string& name : manifests) {
    try {
      for (SavedBlock& block : read_manifest(files, directory, name).blocks) {
        listed.insert(std::move(block.file));
      }
    } catch (const Error& error) {
      if (error.code() == ErrorCode::corrupt || error.code() == ErrorCode::unsupported) {
        return std::nullopt;
      }
      if (error.code() != ErrorCode::not_found) {
        throw;
      }
    }
  }
  return listed;
}

void remove_old_files(FileSystem& files, const std::string& directory,
                      const std::vector<std::string>& blocks,
                      const std::vector<std::string>& manifests) {
  if (!blocks.empty()) {
    // A process that died may have left its manifest unsynced, and a power failure would then bring
    // back the one that lists these files.
    files.sync_directory(directory);
    for (const std::string& name : blocks) {
      files.remove(join_path(directory, name));
    }
  }
  if (!manifests.empty()) {
    files.sync_directory(directory);
    for (const std::string& name : manifests) {
      files.remove(join_path(directory, name));
    }
  }
}

std::vector<std::string> stage_directories(FileSystem& files, const std::string& job_directory) {
  std::vector<std::string> stages;
  for (const std::string& name : files.list(job_directory)) {
    std::string path = join_path(job_directory, name);
    if (name.ends_with(kStageSuffix) && files.status(path).kind == FileStatus::Kind::directory) {
      stages.push_back(std::move(path));
    }
  }
  std::ranges::sort(stages);
  return stages;
}

void tidy_after_readers(const std::shared_ptr<FileSystem>& files,
                        const std::string& directory) noexcept {
  best_effort([&] {
    while_any_unused(
        files, directory, [&] { return unused_manifests(*files, {directory}); },
        [&](const Paths& /*unused*/) { remove_unused(*files, directory); });
  });
}

void tidy_job_after_readers(const std::shared_ptr<FileSystem>& files,
                            const std::string& job_directory) noexcept {
  best_effort([&] {
    const auto find = [&] {
      return unused_manifests(*files, stage_directories(*files, job_directory));
    };
    while_any_unused(files, job_directory, find, [&](const Paths& unused) {
      for (const std::string& manifest : unused) {
        // Under the stage's own lock too, which is all that a plain save to it holds.
        const std::string stage = parent_path(manifest);
        tidy_after_readers(files, stage);
        files->remove_directory(stage);
      }
    });
  });
  best_effort([&] { files->remove_directory(job_directory); });
}

}  // namespace colstash::detail
