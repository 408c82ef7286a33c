#include "blockstore/shared/sharing.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "blockstore/core/store_core.h"
#include "blockstore/datasets/dataset_plan.h"
#include "blockstore/read/dataset_read.h"
#include "blockstore/shared/file_table.h"
#include "blockstore/shared/foreign_file.h"

namespace colstash::detail {
namespace {

// A block in the memory that a forked child has from its parent. Neither of them writes to it, so
// its pages stay shared.
class InheritedMemory final : public BlockFile {
 public:
  explicit InheritedMemory(std::shared_ptr<const BlockData> data) : data_(std::move(data)) {}

  std::shared_ptr<const BlockData> open(const std::string& /*name*/,
                                        const Memory& /*memory*/) const override {
    return data_;
  }
  std::uint64_t size() const noexcept override { return data_->bytes(); }
  FileIdentity identity() const override { return {}; }

 private:
  std::shared_ptr<const BlockData> data_;
};

bool is_on_disk(StoreCore& core, const BlockFile& file) {
  const std::string path = file.identity().path;
  return !path.empty() &&
         core.options().file_system->status(path).kind != FileStatus::Kind::missing;
}

std::shared_ptr<const BlockFile> file_for_sharing(StoreCore& core, const Block& block,
                                                  const EntryPointer& entry) {
  std::shared_ptr<const BlockFile> file = core.cache().peek({entry->id(), entry->dataset}).file;
  if (file && is_on_disk(core, *file)) {
    return file;
  }
  if (!data_of(block)->trusted()) {
    block.verify();
  }
  file = core.spill_directory().copy(block_name(entry->id()), block);
  core.saved_copies().add_copy(*entry, file);
  return file;
}

std::shared_ptr<const SharedFiles> write_files(const DatasetRead& read, const std::string& name,
                                               std::shared_ptr<const SharedFiles> earlier) {
  auto shared = std::make_shared<SharedFiles>();
  shared->earlier = std::move(earlier);
  shared->files.resize(read.partitions());
  read.core().workers().run(
      read.partitions(), read.watch(), [&](std::size_t partition, const CallWatch& watch) {
        read.read(partition, Access::copy, watch, [&](const Block& block) {
          const EntryPointer& entry = static_cast<const Pin&>(*data_of(block)).entry();
          shared->files[partition] = {partition, block.count(),
                                      file_for_sharing(read.core(), block, entry)};
        });
      });
  read.watch().check();
  shared->table = write_file_table(read.core(), name, read.schema(true), shared->files);
  return shared;
}

// Damage to the files of one snapshot puts those of the earlier ones in doubt too.
const SharedFiles* find_files(const DatasetRead& read, const SharedFiles* newest) {
  for (const SharedFiles* each = newest; each != nullptr && !each->damaged;
       each = each->earlier.get()) {
    if (each->files.size() == read.partitions()) {
      return is_on_disk(read.core(), *each->table) ? each : nullptr;
    }
  }
  return nullptr;
}

// Its budget is for scratch, and for an entry in its index for each partition that is read.
Borrowed borrow(DatasetPlan plan, StoreOptions options) {
  constexpr std::uint64_t kForScratch = std::uint64_t{32} << 20;
  constexpr std::uint64_t kForEachPartition = 2048;
  options.memory_limit = kForScratch + plan.partitions * kForEachPartition;
  options.threads = 1;
  Store store(std::move(options));
  Dataset dataset = publish_dataset(core_of(store), std::move(plan));
  return {std::move(store), std::move(dataset)};
}

std::optional<PartitionFile> inherited_file(const Dataset& dataset, std::size_t partition) {
  StoreCore& parent = *core_of(dataset);
  const DatasetPointer& state = state_of(dataset);
  const NewBlock block = parent.cache().peek({{state->name, partition}, state});
  if (block.data) {
    return PartitionFile{partition, block.rows, std::make_shared<InheritedMemory>(block.data)};
  }
  if (!block.file) {  // unless the parent had borrowed the dataset too
    const std::shared_ptr<const Lender> lender = parent.catalog().view(*state).lender;
    return lender ? (*lender)(partition) : std::nullopt;
  }
  FileIdentity identity = block.file->identity();
  if (identity.path.empty()) {
    return PartitionFile{partition, block.rows, block.file};
  }
  return PartitionFile{partition, block.rows,
                       std::make_shared<ForeignFile>(parent.options().file_system,
                                                     std::move(identity), block.file->size())};
}

}  // namespace

std::string share_dataset(const Dataset& dataset, const Control& control) {
  const DatasetRead read(dataset, control);
  std::shared_ptr<const SharedFiles> shared = read.core().view(*state_of(dataset)).shared;
  if (const SharedFiles* found = find_files(read, shared.get())) {
    return found->table->identity().path;
  }
  do {  // another thread may be first, with the files of another snapshot
    shared =
        read.core().catalog().share(*state_of(dataset), write_files(read, dataset.name(), shared));
  } while (shared->files.size() != read.partitions());
  return shared->table->identity().path;
}

Borrowed borrow_shared(const std::string& reference) {
  const FileTable table(reference);
  DatasetPlan plan;
  plan.name = table.dataset();
  plan.partitions = table.partitions();
  plan.options.level = Level::disk_only;
  plan.options.schema = table.schema();
  plan.lender = [table](std::size_t partition) { return table.find(partition); };
  return borrow(std::move(plan), {});
}

Borrowed borrow_inherited(const Dataset& dataset) {
  StoreCore& parent = *core_of(dataset);
  parent.catalog().lease(*state_of(dataset));  // which throws if it had gone before the fork
  const DatasetView view = Snapshot::seen_by(dataset);
  DatasetPlan plan;
  plan.name = dataset.name();
  plan.partitions = view.partitions;
  plan.options.level = dataset.level();
  plan.compute = view.recipe ? view.recipe->compute : nullptr;
  plan.first_appended = view.first_appended;
  plan.lender = [dataset](std::size_t partition) { return inherited_file(dataset, partition); };
  if (view.schema && !may_widen(view)) {
    plan.options.schema = *view.schema;
    plan.schema_is_final = view.inferred || view.has_appends();
  }
  return borrow(std::move(plan), {.spill_dir = parent.options().spill_dir,
                                  .disk_limit = parent.options().disk_limit,
                                  .on_warning = parent.options().on_warning,
                                  .file_system = parent.options().file_system});
}

}  // namespace colstash::detail
