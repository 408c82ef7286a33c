#include "blockstore/saved_blocks.h"

#include <atomic>
#include <exception>
#include <utility>

#include "blockstore/dataset_read.h"
#include "blockstore/dataset_write.h"
#include "blockstore/fetch.h"
#include "blockstore/store_core.h"

namespace colstash::detail {
namespace {

BlockId id_of(const BlockEntry& entry) {
  return {entry.dataset->name, entry.partition};
}

// Null if the block is gone.
std::shared_ptr<const Pin> open_entry(const std::shared_ptr<StoreCore>& core,
                                      const EntryPointer& entry) {
  core->check_open();
  Pinned pinned = core->index().pin(entry);
  if (!pinned.entry) {
    return nullptr;
  }
  const auto pin = std::make_shared<Pin>(core, std::move(pinned));
  pin->open();
  return pin;
}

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

void take_over(const std::shared_ptr<StoreCore>& core, const EntryPointer& entry,
               const BlockFile& file) {
  NewBlock copy;
  if (core->index().replace_saved(*entry, file, copy)) {
    return;
  }
  if (const std::shared_ptr<const Pin> pin = open_entry(core, entry)) {
    const Level level = std::max(entry->dataset->level, Level::memory_and_disk);
    const auto pending = std::make_shared<PendingBlock>(
        core, WritePlan{.address = {id_of(*entry), entry->dataset}, .level = level});
    copy = pending->contents(copy_block(Block(pin), *pending));
    core->index().replace_saved(*entry, file, copy);
  }
}

}  // namespace

struct BlockHold::Shared {
  Shared(std::shared_ptr<StoreCore> store, EntryPointer held)
      : core(std::move(store)), entry(std::move(held)) {
    core->index().hold(*entry);
  }
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared() {
    if (!core->forked()) {
      core->index().end_hold(entry);
    }
  }

  const std::shared_ptr<StoreCore> core;
  const EntryPointer entry;
};

BlockHold::BlockHold(std::shared_ptr<StoreCore> core, std::shared_ptr<BlockEntry> entry)
    : shared_(std::make_shared<Shared>(std::move(core), std::move(entry))) {}

std::size_t BlockHold::partition() const {
  return shared_->entry->partition;
}

Block BlockHold::block() const {
  std::shared_ptr<const Pin> pin = open_entry(shared_->core, shared_->entry);
  if (!pin) {
    fail_lost(id_of(*shared_->entry));
  }
  return Block(std::move(pin));
}

void BlockHold::back_with(std::shared_ptr<const BlockFile> file) const {
  shared_->core->index().back_with(*shared_->entry, std::move(file));
}

void BlockHold::keep() const {
  shared_->core->index().keep(*shared_->entry);
}

Dataset publish_dataset(const std::shared_ptr<StoreCore>& core, DatasetPlan plan) {
  return draft_of(core, std::move(plan))->publish();
}

Dataset compute_dataset(const std::shared_ptr<StoreCore>& core, DatasetPlan plan,
                        const Control& control) {
  const std::unique_ptr<Draft> draft = draft_of(core, std::move(plan));
  const Dataset dataset(core, draft->address(0).dataset);
  compute_missing(dataset, control);
  core->index().forget_recipe(*state_of(dataset));
  return draft->publish();
}

DatasetWriter dataset_writer(const std::shared_ptr<StoreCore>& core, std::string name,
                             Schema schema, PersistOptions options, BlockHook on_written) {
  return DatasetWriter(std::make_unique<DatasetWrite>(core, std::move(name), std::move(schema),
                                                      std::move(options), std::move(on_written)));
}

void take_over_files(const std::shared_ptr<StoreCore>& core,
                     const std::function<bool(const BlockFile&)>& doomed, const Control& control) {
  if (core->closed()) {
    return;
  }
  const Watch watch(*core, control);
  for (const auto& [entry, file] : core->index().saved_blocks()) {
    if (!doomed(*file)) {
      continue;
    }
    watch.check();
    try {
      take_over(core, entry, *file);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::corrupt) {
        throw;
      }
      core->index().give_up(entry, *file);
      core->warn(message(error.what(), "; ", block_name(id_of(*entry)), " is dropped"));
    }
  }
}

}  // namespace colstash::detail
