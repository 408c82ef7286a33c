#include "blockstore/saved/store_files.h"

#include <algorithm>

#include "blockstore/cache/pin.h"
#include "blockstore/core/store_core.h"
#include "blockstore/write/spilling_sink.h"

namespace colstash::detail {
namespace {

void take_over(const std::shared_ptr<StoreCore>& core, const EntryPointer& entry,
               const BlockFile& file) {
  NewBlock copy;
  if (core->saved_copies().replace(*entry, file, copy)) {
    return;
  }
  if (const std::shared_ptr<const Pin> pin = open_entry(core, entry)) {
    const Level level = std::max(entry->dataset->level, Level::memory_and_disk);
    const auto pending = std::make_shared<SpillingSink>(
        core, WritePlan{.address = {entry->id(), entry->dataset}, .level = level});
    copy = pending->contents(copy_block(block_of(pin), *pending));
    core->saved_copies().replace(*entry, file, copy);
  }
}

}  // namespace

DatasetPlan plan_of_saved(const std::shared_ptr<FileSystem>& files, const std::string& directory,
                          const std::vector<SavedBlock>& blocks,
                          const std::shared_ptr<const ReadLease>& lease) {
  DatasetPlan plan{.partitions = blocks.size()};
  for (std::size_t partition = 0; partition < blocks.size(); ++partition) {
    const SavedBlock& block = blocks[partition];
    if (!block.file.empty()) {
      plan.saved.push_back(
          {partition, block.rows,
           std::make_shared<SavedFile>(files, directory, block, Origin::outside, lease)});
    }
  }
  return plan;
}

FreeName free_name(StoreCore& core, const std::string& wanted,
                   const std::function<bool(const DatasetPointer&)>& may_replace) {
  std::string name = wanted;
  for (std::size_t number = 2; const DatasetPointer owner = core.catalog().find(name); ++number) {
    if (may_replace(owner)) {
      return {name, true};
    }
    name = message(wanted, "#", number);
  }
  return {name};
}

void take_over_paths(const std::shared_ptr<StoreCore>& core,
                     const std::function<bool(const SavedFile&)>& doomed, const Control& control) {
  if (core->closed()) {
    return;
  }
  const CallWatch watch = core->watch(control);
  for (const auto& [entry, file] : core->saved_copies().list()) {
    const auto* saved = dynamic_cast<const SavedFile*>(file.get());
    if (saved == nullptr || !doomed(*saved)) {
      continue;
    }
    watch.check();
    try {
      take_over(core, entry, *file);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::corrupt) {
        throw;
      }
      core->saved_copies().give_up(entry, *file);
      core->warn(message(error.what(), "; ", block_name(entry->id()), " is dropped"));
    }
  }
}

void tidy(const std::shared_ptr<StoreCore>& core, const SaveDirectory& directory,
          const Control& control) {
  try {
    directory.remove_unlisted([&](const SaveDirectory::Unlisted& unlisted) {
      const auto doomed = [&](const SavedFile& file) {
        return unlisted.removed.contains(file.path()) ||
               (!file.leased() && unlisted.leased.contains(file.path()));
      };
      take_over_paths(core, doomed, control);
    });
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled) {
      throw;
    }
    core->warn(message("old files stay in ", directory.path(),
                       " until it is next saved to: ", error.what()));
  }
}

}  // namespace colstash::detail
