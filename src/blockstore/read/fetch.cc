#include "blockstore/read/fetch.h"

#include "blockstore/tasks/work_timer.h"
#include "blockstore/write/computed_block.h"
#include "serde/read/narrow_block.h"

namespace colstash::detail {
namespace {

std::shared_ptr<const Pin> compute(const std::shared_ptr<StoreCore>& core, const WritePlan& plan,
                                   const Recipe& recipe, const CallWatch& watch) {
  // Whoever was computing it may have finished since the caller looked.
  std::shared_ptr<const Pin> pin = find_block(core, plan.address, Access::read_again, true);
  while (!pin) {
    core->cache().history(plan.address);  // refuses a name that takes no puts, before the work
    watch.check();
    const WorkTimer timer;
    ComputedBlock output(core, plan, watch);
    recipe.compute(plan.address.id.partition, output);
    pin = output.commit(recipe.rows_of(plan.address.id.partition));
    if (!pin) {
      pin = find_block(core, plan.address, Access::read_again, true);
      continue;
    }
    core->cache().record_computation(*pin->entry(), timer.elapsed());
    if (recipe.on_computed) {
      recipe.on_computed(pin->entry());
    }
  }
  return pin;
}

}  // namespace

void add_file(StoreCore& core, const BlockAddress& address, Level level, PartitionFile found,
              bool adds_types) {
  NewBlock block{.file = std::move(found.file),
                 .charge = core.evictor().charge_index(address.id, false),
                 .rows = found.rows,
                 .level = level};
  if (adds_types) {
    const auto data = block.file->open(block_name(address.id), core.reader_memory());
    block.schema = schema_to_merge(data->footer());
    block.blank = block.schema ? blank_columns(data->footer(), *block.schema) : std::vector<bool>();
  }
  if (const Pinned pinned = core.cache().insert(address, block); pinned.entry) {
    core.cache().unpin(pinned.entry);
  }
}

std::shared_ptr<const Pin> find_or_compute(const std::shared_ptr<StoreCore>& core,
                                           const WritePlan& plan, const Recipe& recipe,
                                           Access access, const CallWatch& watch) {
  std::shared_ptr<const Pin> pin = find_block(core, plan.address, access, true);
  if (!pin) {
    pin = std::static_pointer_cast<const Pin>(
        core->computations().share(plan.address.dataset.get(), plan.address.id, watch,
                                   [&] { return compute(core, plan, recipe, watch); }));
    core->events().deliver();
  }
  return pin;
}

}  // namespace colstash::detail
