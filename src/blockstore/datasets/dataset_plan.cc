#include "blockstore/datasets/dataset_plan.h"

#include <atomic>
#include <exception>
#include <utility>

#include "blockstore/core/store_core.h"
#include "blockstore/datasets/draft.h"
#include "blockstore/read/dataset_read.h"
#include "blockstore/read/fetch.h"

namespace colstash::detail {
namespace {

std::unique_ptr<Draft> draft_of(const std::shared_ptr<StoreCore>& core, DatasetPlan plan) {
  if (!plan.options.rows.empty() && plan.options.rows.size() != plan.partitions) {
    fail(ErrorCode::invalid_argument, "the dataset '", plan.name, "' has ", plan.partitions,
         " partitions, but the rows of ", plan.options.rows.size(), " are declared");
  }
  const bool unfinished = static_cast<bool>(plan.compute);
  std::shared_ptr<const Recipe> recipe;
  if (unfinished) {
    recipe = std::make_shared<Recipe>(
        Recipe{std::move(plan.compute), std::move(plan.on_computed), std::move(plan.options.rows)});
  }
  const Level level = plan.options.level;
  auto draft = std::make_unique<Draft>(core, std::move(plan.name), std::move(plan.options),
                                       plan.partitions, std::move(recipe));
  for (PartitionFile& saved : plan.saved) {
    const BlockAddress address = draft->address(saved.partition);
    add_file(*core, address, level, std::move(saved), unfinished);
  }
  if (plan.lender) {
    core->catalog().set_lender(*state_of(draft->unpublished()), std::move(plan.lender),
                               plan.schema_is_final, plan.first_appended);
  }
  return draft;
}

// When a partition fails no more are started, but those under way are finished: they will be saved,
// and may have taken hours. The caller's `control` still stops them all at once.
void compute_missing(const Dataset& dataset, const Control& control) {
  std::atomic<bool> interrupted = false;
  const auto report = [&](const Progress& progress) {
    try {
      if (control.on_progress) {
        control.on_progress(progress);
      }
    } catch (...) {
      interrupted = true;
      throw;
    }
  };
  const DatasetRead read(dataset, {control.cancel, report});
  std::atomic<bool> failed = false;
  std::exception_ptr failure;  // written by the thread that sets `failed`
  const auto compute = [&](std::size_t partition, const CallWatch& watch) {
    try {
      if (!failed) {
        read.read(partition, Access::metadata, watch, [](const Block& /*block*/) {});
      }
    } catch (...) {
      if (interrupted) {
        throw;
      }
      if (!failed.exchange(true)) {
        failure = std::current_exception();
      }
    }
  };
  read.core().workers().run(read.partitions(), read.watch(), compute);
  if (failure) {
    std::rethrow_exception(failure);
  }
  read.watch().check();
}

}  // namespace

Dataset publish_dataset(const std::shared_ptr<StoreCore>& core, DatasetPlan plan) {
  return draft_of(core, std::move(plan))->publish();
}

Dataset compute_dataset(const std::shared_ptr<StoreCore>& core, DatasetPlan plan,
                        const Control& control) {
  const bool declared = plan.options.schema.has_value();
  const std::unique_ptr<Draft> draft = draft_of(core, std::move(plan));
  const Dataset dataset = draft->unpublished();
  compute_missing(dataset, control);
  check_widening(dataset, declared ? 0 : dataset.partitions(), core->watch({control.cancel}));
  core->catalog().forget_recipe(*state_of(dataset));
  return draft->publish();
}

}  // namespace colstash::detail
