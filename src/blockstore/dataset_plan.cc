#include "blockstore/dataset_plan.h"

#include <atomic>
#include <exception>
#include <utility>

#include "blockstore/dataset_read.h"
#include "blockstore/draft.h"
#include "blockstore/store_core.h"

namespace colstash::detail {
namespace {

void add_saved(const std::shared_ptr<StoreCore>& core, const Draft& draft, Level level,
               SavedPartition saved) {
  const BlockAddress address = draft.address(saved.partition);
  Claim claim{.may_spill_writes = true};
  NewBlock block{.file = std::move(saved.file),
                 .charge = core->evictor().charge_index(address.id, false, claim),
                 .rows = saved.rows,
                 .level = level};
  if (const Pinned pinned = core->index().insert(address, block); pinned.entry) {
    core->index().unpin(pinned.entry);
  }
}

std::unique_ptr<Draft> draft_of(const std::shared_ptr<StoreCore>& core, DatasetPlan plan) {
  std::shared_ptr<const Recipe> recipe;
  if (plan.compute) {
    recipe = std::make_shared<Recipe>(Recipe{std::move(plan.compute), std::move(plan.on_computed)});
  }
  const Level level = plan.options.level;
  auto draft = std::make_unique<Draft>(core, std::move(plan.name), std::move(plan.options),
                                       plan.partitions, std::move(recipe));
  for (SavedPartition& saved : plan.saved) {
    add_saved(core, *draft, level, std::move(saved));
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
  const auto compute = [&](std::size_t partition, const Watch& watch) {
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
  const std::unique_ptr<Draft> draft = draft_of(core, std::move(plan));
  const Dataset dataset = draft->unpublished();
  compute_missing(dataset, control);
  core->index().forget_recipe(*state_of(dataset));
  return draft->publish();
}

}  // namespace colstash::detail
