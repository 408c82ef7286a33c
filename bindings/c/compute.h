// Running the host's compute functions.
#pragma once

#include <cstddef>

#include "colstash/c/store.h"
#include "colstash/job.h"
#include "colstash/writer.h"

namespace colstash::c_api {

/// Throws if `compute` fails. It also throws if `compute` ignored a failure to write its rows,
/// since the partition would be short.
void run_compute(colstash_compute compute, void* context, std::size_t partition,
                 PartitionOutput& partition_output);
/// The same for a whole stage.
void run_compute(colstash_compute compute, void* context, StageOutput& stage_output);

}  // namespace colstash::c_api
