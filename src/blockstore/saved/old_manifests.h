// The manifests that have been replaced, and that stay with their files while they have readers.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "colstash/file_system.h"

namespace colstash::detail {

using FileNames = std::unordered_set<std::string>;

/// The names of a directory's old manifests. One that has no reader never gains any.
struct OldManifests {
  std::vector<std::string> in_use;
  std::vector<std::string> unused;
};

std::vector<std::string> old_manifest_names(FileSystem& files, const std::string& directory);
OldManifests old_manifests(FileSystem& files, const std::string& directory);

/// The files that these manifests list; one that is missing lists none. Nothing if one of them is
/// damaged or too new, since it may then list any.
std::optional<FileNames> files_listed_by(FileSystem& files, const std::string& directory,
                                         const std::vector<std::string>& manifests);

/// Removes these block files and then these old manifests, durably in that order: it is an old
/// manifest that keeps a stage's files from being taken for a checkpoint. Needs the lock.
void remove_old_files(FileSystem& files, const std::string& directory,
                      const std::vector<std::string>& blocks,
                      const std::vector<std::string>& manifests);

/// The paths of a job's stages, in order.
std::vector<std::string> stage_directories(FileSystem& files, const std::string& job_directory);

// These two remove the unused old manifests, and the files that only those list. They do nothing if
// the directory is locked, so whoever has held its lock calls one afterwards.

void tidy_after_readers(const std::shared_ptr<FileSystem>& files,
                        const std::string& directory) noexcept;
/// For every stage. It also removes the directories that this leaves empty, and the job's if it is.
void tidy_job_after_readers(const std::shared_ptr<FileSystem>& files,
                            const std::string& job_directory) noexcept;

}  // namespace colstash::detail
