#include "blockstore/jobs/job_files.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/saved/old_manifests.h"
#include "blockstore/saved/store_files.h"

namespace colstash::detail {
namespace {

using FileTest = std::function<bool(const SavedFile&)>;
using Paths = std::set<std::string>;

// So that a small job leaves nothing behind, in a time that nobody notices.
constexpr std::uint64_t kMostCopiedBytes = std::uint64_t{64} << 20;

struct StageFiles {
  Paths paths;
  std::uint64_t bytes = 0;
  std::uint64_t bytes_not_in_memory = 0;
};

std::map<DatasetPointer, StageFiles> files_by_dataset(StoreCore& core, const FileTest& wanted) {
  std::map<DatasetPointer, StageFiles> found;
  for (const auto& [entry, copy] : core.saved_copies().list()) {
    const auto* file = dynamic_cast<const SavedFile*>(copy.get());
    if (file != nullptr && wanted(*file)) {
      StageFiles& files = found[entry->dataset];
      files.paths.insert(file->path());
      files.bytes += file->size();
      if (!core.cache().peek({entry->id(), entry->dataset}).data) {
        files.bytes_not_in_memory += file->size();
      }
    }
  }
  return found;
}

// A lease keeps all of a stage's files or none, so a dataset gives up all or none. It must have
// room to spill, or it could be neither evicted nor shared.
Paths cheap_to_give_up(StoreCore& core, const FileTest& is_of_job) {
  StageFiles chosen;
  for (auto& [dataset, files] : files_by_dataset(core, is_of_job)) {
    if (chosen.bytes_not_in_memory + files.bytes_not_in_memory <= kMostCopiedBytes &&
        core.spill_directory().has_room(chosen.bytes + files.bytes)) {
      chosen.paths.merge(files.paths);
      chosen.bytes += files.bytes;
      chosen.bytes_not_in_memory += files.bytes_not_in_memory;
    }
  }
  return std::move(chosen.paths);
}

// A block that cannot be copied keeps its file, so that is no failure.
void try_to_take_over(const std::shared_ptr<StoreCore>& core, const Paths& paths,
                      const Control& control) {
  try {
    take_over_paths(
        core, [&](const SavedFile& file) { return paths.contains(file.path()); }, control);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled) {
      throw;
    }
  }
}

bool was_left_for_readers(FileSystem& files, const std::string& stage) {
  return files.status(join_path(stage, kManifestName)).kind == FileStatus::Kind::missing &&
         !old_manifests(files, stage).unused.empty();
}

}  // namespace

void remove_checkpoints(const std::shared_ptr<StoreCore>& core, const std::string& job_directory,
                        const Control& control) {
  const std::shared_ptr<FileSystem>& files = core->options().file_system;
  const std::vector<std::string> stages = stage_directories(*files, job_directory);
  const auto is_of_job = [&](const SavedFile& file) {
    return std::ranges::binary_search(stages, parent_path(file.path()));
  };
  take_over_paths(
      core, [&](const SavedFile& file) { return is_of_job(file) && !file.leased(); }, control);
  try_to_take_over(core, cheap_to_give_up(*core, is_of_job), control);
  for (const std::string& path : stages) {
    SaveDirectory(files, path, 0).remove_all();
  }
  // Or a power failure could bring back stages, and a later job with this id would load them.
  files->sync_directory(job_directory);
}

void tidy_finished_jobs(const std::shared_ptr<FileSystem>& files,
                        const std::string& root) noexcept {
  const auto tidy_job = [&](const std::string& job) {
    if (files->status(job).kind == FileStatus::Kind::directory &&
        std::ranges::any_of(stage_directories(*files, job), [&](const std::string& stage) {
          return was_left_for_readers(*files, stage);
        })) {
      tidy_job_after_readers(files, job);
    }
  };
  best_effort([&] {
    for (const std::string& name : files->list(root)) {
      best_effort([&] { tidy_job(join_path(root, name)); });
    }
  });
}

}  // namespace colstash::detail
