#include "blockstore/saved/read_lease.h"

#include <unistd.h>

#include <utility>

#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/saved/file_names.h"
#include "blockstore/saved/manifest.h"
#include "blockstore/saved/old_manifests.h"
#include "colstash/error.h"

namespace colstash::detail {

ReadLease::ReadLease(std::shared_ptr<FileSystem> files)
    : files_(std::move(files)), owner_(getpid()) {}

ReadLease::~ReadLease() {
  lease_.reset();
  if (held_ && getpid() == owner_) {
    best_effort([&] { tidy(); });
  }
}

Manifest ReadLease::take(const std::string& directory) {
  try {
    Manifest manifest = read_manifest(*files_, directory, kManifestName, &lease_);
    if (lease_) {
      directory_ = files_->resolve(directory);
      is_stage_ = manifest.stage_key != 0 && directory_.ends_with(kStageSuffix);
      held_ = true;
    }
    return manifest;
  } catch (const Error& error) {
    lease_.reset();
    if (error.code() == ErrorCode::not_found) {
      // A job that has just succeeded may have seen this attempt, and left its files for it.
      best_effort([&] {
        directory_ = files_->resolve(directory);
        is_stage_ = directory_.ends_with(kStageSuffix);
        tidy();
      });
    }
    throw;
  }
}

void ReadLease::tidy() const {
  if (!is_stage_) {
    tidy_after_readers(files_, directory_);
  } else if (!old_manifest_names(*files_, directory_).empty()) {
    tidy_job_after_readers(files_, parent_path(directory_));
  }
}

}  // namespace colstash::detail
