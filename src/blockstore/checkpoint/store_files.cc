#include "blockstore/checkpoint/store_files.h"

#include <string_view>
#include <unordered_set>

#include "blockstore/checkpoint/saved_file.h"
#include "blockstore/store_core.h"

namespace colstash::detail {

DatasetPlan plan_of_saved(const std::shared_ptr<FileSystem>& files, const std::string& directory,
                          const std::vector<SavedBlock>& blocks) {
  DatasetPlan plan{.partitions = blocks.size()};
  for (std::size_t partition = 0; partition < blocks.size(); ++partition) {
    const SavedBlock& block = blocks[partition];
    if (!block.file.empty()) {
      plan.saved.push_back({partition, block.rows,
                            std::make_shared<SavedFile>(files, directory, block, Origin::outside)});
    }
  }
  return plan;
}

std::string free_name(StoreCore& core, const std::string& wanted) {
  std::string name = wanted;
  for (std::size_t number = 2; core.index().find(name); ++number) {
    name = message(wanted, "#", number);
  }
  return name;
}

void take_over_paths(const std::shared_ptr<StoreCore>& core,
                     const std::function<bool(const std::string&)>& doomed,
                     const Control& control) {
  const auto is_doomed = [&](const BlockFile& file) {
    const auto* saved = dynamic_cast<const SavedFile*>(&file);
    return saved != nullptr && doomed(saved->path());
  };
  take_over_files(core, is_doomed, control);
}

void tidy(const std::shared_ptr<StoreCore>& core, const SaveDirectory& directory,
          const Control& control) {
  try {
    directory.remove_unlisted([&](const std::vector<std::string>& paths) {
      const std::unordered_set<std::string_view> doomed(paths.begin(), paths.end());
      take_over_paths(
          core, [&](const std::string& path) { return doomed.contains(path); }, control);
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
