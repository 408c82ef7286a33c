// Jobs and their stages.
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "compute.h"
#include "handles.h"
#include "status.h"
#include "store_types.h"

using namespace colstash::c_api;

struct colstash_job {
  colstash::Job job;
  std::mutex mutex{};               // guards the next
  std::set<std::string> reasons{};  // that the caller has been lent
};

namespace {

colstash::Job& job_of(colstash_job* handle) {
  return required(handle, "job")->job;
}

colstash::StageInputs to_inputs(const colstash_stage_input* inputs, std::size_t count) {
  std::vector<colstash::StageInputs::Input> list;
  for (const colstash_stage_input& input : array_of(inputs, count, "inputs")) {
    if ((input.dataset == nullptr) == (input.path == nullptr)) {
      colstash::detail::fail(colstash::ErrorCode::invalid_argument, "input ", list.size(),
                             " must have either a 'dataset' or a 'path'");
    }
    if (input.dataset != nullptr) {
      list.emplace_back(input.dataset->dataset);
    } else {
      list.emplace_back(input.path);
    }
  }
  return inputs != nullptr ? colstash::StageInputs(list) : colstash::StageInputs();
}

colstash::StageOptions to_stage_options(colstash_level level,
                                        const colstash_stage_options* options) {
  const colstash_stage_options given = read_options(options, "options");
  return {.version = given.version != nullptr ? given.version : "",
          .level = to_level(level),
          .schema = to_schema(given.schema),
          .partition_bytes = given.partition_bytes,
          .control = to_control(given.control),
          .inputs = to_inputs(given.inputs, given.input_count)};
}

// The context of a colstash_compute that passes a block on.
struct BlockCall {
  colstash_compute_from compute;
  void* context;
  colstash_block block;
};

colstash_status call_with_block(void* context, std::size_t partition, colstash_output* output) {
  const auto& call = *static_cast<const BlockCall*>(context);
  return call.compute(call.context, partition, &call.block, output);
}

}  // namespace

colstash_status colstash_store_job(colstash_store* store, const char* directory, const char* id,
                                   colstash_job** job) {
  return guard_result(job, "job", [&] {
    return new colstash_job{
        store_of(store).job(required(directory, "directory"), required(id, "id"))};
  });
}

colstash_status colstash_job_stage(colstash_job* job, const char* name, colstash_compute compute,
                                   void* context, colstash_level level,
                                   const colstash_stage_options* options,
                                   colstash_dataset** dataset) {
  return guard_result(dataset, "dataset", [&] {
    required(compute, "compute");
    const auto fill = [&](colstash::StageOutput& stage) { run_compute(compute, context, stage); };
    return new colstash_dataset{
        job_of(job).stage(required(name, "name"), fill, to_stage_options(level, options))};
  });
}

colstash_status colstash_job_stage_partitions(colstash_job* job, const char* name,
                                              size_t partitions, colstash_compute compute,
                                              void* context, colstash_level level,
                                              const colstash_stage_options* options,
                                              colstash_dataset** dataset) {
  return guard_result(dataset, "dataset", [&] {
    required(compute, "compute");
    const auto fill = [&](std::size_t partition, colstash::PartitionOutput& partition_output) {
      run_compute(compute, context, partition, partition_output);
    };
    return new colstash_dataset{job_of(job).stage(required(name, "name"), partitions, fill,
                                                  to_stage_options(level, options))};
  });
}

colstash_status colstash_job_stage_items(colstash_job* job, const char* name,
                                         const char* const* items, size_t item_count,
                                         colstash_compute compute, void* context,
                                         colstash_level level,
                                         const colstash_stage_options* options,
                                         colstash_dataset** dataset) {
  return guard_result(dataset, "dataset", [&] {
    required(compute, "compute");
    std::vector<colstash::StageItem> list;
    for (const char* item : array_of(items, item_count, "items")) {
      list.push_back(colstash::detail::to_stage_item(required(item, "an item")));
    }
    const auto fill = [&](std::size_t position, colstash::PartitionOutput& partition_output) {
      run_compute(compute, context, position, partition_output);
    };
    return new colstash_dataset{
        job_of(job).map(required(name, "name"), list, fill, to_stage_options(level, options))};
  });
}

colstash_status colstash_job_stage_blocks(colstash_job* job, const char* name,
                                          const colstash_dataset* over,
                                          colstash_compute_from compute, void* context,
                                          colstash_level level,
                                          const colstash_stage_options* options,
                                          colstash_dataset** dataset) {
  return guard_result(dataset, "dataset", [&] {
    required(compute, "compute");
    const auto fill = [&](std::size_t partition, const colstash::Block& block,
                          colstash::PartitionOutput& partition_output) {
      BlockCall call{compute, context, {block}};
      run_compute(call_with_block, &call, partition, partition_output);
    };
    return new colstash_dataset{job_of(job).map(required(name, "name"),
                                                required(over, "over")->dataset, fill,
                                                to_stage_options(level, options))};
  });
}

colstash_status colstash_job_why_computed(colstash_job* job, const char* name,
                                          const char** reason) {
  return guard([&] {
    const char*& result = output(reason, "reason");
    if (const auto why = job_of(job).why_computed(required(name, "name"))) {
      const std::scoped_lock lock(job->mutex);
      result = job->reasons.insert(*why).first->c_str();
    }
  });
}

colstash_status colstash_job_wait(colstash_job* job, const colstash_control* control) {
  return guard([&] { job_of(job).wait(to_control(control)); });
}

colstash_status colstash_job_succeed(colstash_job* job, const colstash_control* control) {
  return guard([&] { job_of(job).succeed(to_control(control)); });
}

colstash_status colstash_job_close(colstash_job* job, const colstash_control* control) {
  return guard([&] { job_of(job).close(to_control(control)); });
}

void colstash_job_free(colstash_job* job) {
  delete job;
}

colstash_status colstash_job_summarize(const colstash_job* job, colstash_job_summary* summary) {
  return guard([&] {
    const colstash::Job& held = required(job, "job")->job;
    write_result({0, held.id().c_str(), held.directory().c_str()}, summary, "summary");
  });
}
