#include <algorithm>
#include <mutex>
#include <utility>

#include "blockstore/core/store_core.h"
#include "blockstore/disk/directories.h"
#include "blockstore/read/dataset_read.h"
#include "blockstore/saved/earlier_save.h"
#include "blockstore/saved/old_manifests.h"
#include "blockstore/saved/read_lease.h"
#include "blockstore/saved/save_directory.h"
#include "blockstore/saved/saved_file.h"
#include "blockstore/saved/store_files.h"
#include "colstash/store.h"
#include "serde/read/narrow_block.h"

namespace colstash {
namespace detail {
namespace {

// Each block is written while it is pinned, by the thread that computed it if it was missing.
std::vector<SavedBlock> add_blocks(const DatasetRead& read, const SaveDirectory& directory) {
  const EarlierSave earlier(read.core(), directory.path());
  // Grown as they are saved: one put with a huge number gives its dataset that many partitions.
  std::vector<SavedBlock> blocks;
  std::mutex mutex;  // guards blocks
  read.core().workers().run(
      read.partitions(), read.watch(), [&](std::size_t partition, const CallWatch& watch) {
        read.read(partition, Access::copy, watch, [&](const Block& block) {
          std::optional<SavedBlock> saved = earlier.find(block, partition, watch);
          if (!saved) {
            saved = directory.add(block, partition, [&] { watch.check(); });
          }
          const std::scoped_lock lock(mutex);
          blocks.resize(std::max(blocks.size(), partition + 1));
          blocks[partition] = std::move(*saved);
        });
      });
  read.watch().check();
  return blocks;
}

// From the files, since asking the dataset could compute a partition again.
void check_saved_widen(const DatasetRead& read, const std::string& directory,
                       const std::vector<SavedBlock>& blocks, const Schema& schema) {
  for (const SavedBlock& saved : blocks) {
    read.watch().check();
    if (saved.rows != 0) {
      const SavedFile file(read.core().options().file_system, directory, saved,
                           Origin::this_process);
      check_widens(file.block(read.core().reader_memory()), schema);
    }
  }
}

// A reader who leaves while the directory is locked cannot tidy it, so this does on unlocking.
class SaveLock {
 public:
  SaveLock(std::shared_ptr<FileSystem> files, std::string path, const CallWatch& watch)
      : files_(std::move(files)),
        path_(std::move(path)),
        lock_(DirectoryLock::take_after_tidying(files_, path_, [&] { watch.check(); })) {}
  SaveLock(const SaveLock&) = delete;
  SaveLock& operator=(const SaveLock&) = delete;
  ~SaveLock() {
    lock_.reset();
    tidy_after_readers(files_, path_);
  }

  bool held() const { return lock_ != nullptr; }

 private:
  std::shared_ptr<FileSystem> files_;
  std::string path_;
  std::unique_ptr<DirectoryLock> lock_;
};

}  // namespace
}  // namespace detail

void Dataset::save(const std::string& directory, const Control& control) const {
  const detail::DatasetRead read(*this, control);
  known_schema();  // refuses blocks that have no common schema, before any is written
  const bool may_widen = core_->catalog().view(*state_).inferred;

  const std::shared_ptr<FileSystem>& files = core_->options().file_system;
  const std::string path = detail::make_directories(*files, directory);
  detail::refuse_foreign_files(*files, path);
  const detail::SaveLock lock(files, path, read.watch());
  if (!lock.held()) {
    detail::fail(ErrorCode::already_exists, "cannot save to ", path,
                 ": it is being saved to by another thread or process");
  }

  const detail::SaveDirectory target(files, path, 0);
  detail::tidy(core_, target, control);
  try {
    std::vector<SavedBlock> blocks = detail::add_blocks(read, target);
    const Schema schema = read.schema(true);
    if (may_widen) {
      detail::check_saved_widen(read, path, blocks, schema);
    }
    target.commit(schema, std::move(blocks));
  } catch (...) {
    detail::tidy(core_, target, {});
    throw;
  }
  detail::tidy(core_, target, control);
}

// NOLINTNEXTLINE(readability-make-member-function-const): it adds to the store.
Dataset Store::load(const std::string& directory, LoadOptions options) {
  const std::shared_ptr<FileSystem>& files = core()->options().file_system;
  const auto lease = std::make_shared<detail::ReadLease>(files);
  Manifest manifest = lease->take(directory);
  // The files are opened later, perhaps from another working directory.
  const std::string path = files->resolve(directory);

  detail::DatasetPlan plan = detail::plan_of_saved(files, path, manifest.blocks, lease);
  plan.name = std::move(options.name);
  if (plan.name.empty()) {
    const std::string own_name = path.substr(path.rfind('/') + 1);
    plan.name =
        detail::free_name(*core(), own_name, [&](const auto&) { return options.replace; }).name;
  }
  plan.options = {options.level, options.replace, std::move(manifest.schema)};
  return detail::publish_dataset(core(), std::move(plan));
}

}  // namespace colstash
