// Removing the files of jobs that have succeeded.
#pragma once

#include <memory>
#include <string>

#include "blockstore/core/store_core.h"

namespace colstash::detail {

/// Leaves no checkpoint in the directory of a job, which the caller has locked. The files that a
/// dataset still needs stay under its lease, unless they are cheap to copy. Blocks that have no
/// lease must be copied, and if that throws, every checkpoint stays.
void remove_checkpoints(const std::shared_ptr<StoreCore>& core, const std::string& job_directory,
                        const Control& control);

/// Removes what the jobs in `root` left for readers that have since been killed. Such a job may
/// never run again.
void tidy_finished_jobs(const std::shared_ptr<FileSystem>& files, const std::string& root) noexcept;

}  // namespace colstash::detail
