#include "blockstore/jobs/job_files.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/saved/old_manifests.h"
#include "blockstore/saved/store_files.h"

namespace colstash::detail {
namespace {

using Copy = std::pair<EntryPointer, std::shared_ptr<const BlockFile>>;
using FileTest = std::function<bool(const SavedFile&)>;

std::map<DatasetPointer, std::vector<Copy>> copies_by_dataset(StoreCore& core,
                                                              const FileTest& wanted) {
  std::map<DatasetPointer, std::vector<Copy>> copies;
  for (const Copy& copy : core.saved_copies().list()) {
    const auto* file = dynamic_cast<const SavedFile*>(copy.second.get());
    if (file != nullptr && wanted(*file)) {
      copies[copy.first->dataset].push_back(copy);
    }
  }
  return copies;
}

// A lease keeps all of a stage's files or none, so only a dataset that is all in memory gains by
// letting go. It must also have room to spill, or it could be neither evicted nor shared.
void let_go_of_spare_files(StoreCore& core, const FileTest& is_of_job) {
  const auto is_in_memory = [&](const Copy& copy) {
    return core.cache().peek({copy.first->id(), copy.first->dataset}).data != nullptr;
  };
  std::uint64_t without_files = 0;
  for (const auto& [dataset, copies] : copies_by_dataset(core, is_of_job)) {
    std::uint64_t bytes = without_files;
    for (const auto& [entry, file] : copies) {
      bytes += file->size();
    }
    if (std::ranges::all_of(copies, is_in_memory) && core.spill_directory().has_room(bytes)) {
      without_files = bytes;
      for (const auto& [entry, file] : copies) {
        NewBlock no_copy;
        core.saved_copies().replace(*entry, *file, no_copy);
      }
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
  if (!core->closed()) {
    let_go_of_spare_files(*core, is_of_job);
  }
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
