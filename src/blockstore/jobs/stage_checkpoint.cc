#include "blockstore/jobs/stage_checkpoint.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "blockstore/core/store_core.h"
#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/jobs/subclass_change.h"
#include "blockstore/saved/file_names.h"
#include "blockstore/saved/manifest.h"
#include "blockstore/saved/old_manifests.h"
#include "blockstore/saved/saved_file.h"

namespace colstash::detail {
namespace {

bool is_missing(const SavedBlock& block) {
  return block.file.empty();
}

class CheckpointSearch {
 public:
  CheckpointSearch(StoreCore& core, JobHistory::Call& call, const Sources* current)
      : core_(core),
        files_(core.options().file_system),
        call_(call),
        stage_(call.stage()),
        current_(current) {}

  StageCheckpoint run() {
    found_.blocks.resize(stage_.partitions.value_or(0));
    if (has_real_directory(*files_, stage_.directory)) {
      found_.earlier = read(kManifestName);
      if (found_.earlier && take_finished(*found_.earlier)) {
        return std::move(found_);
      }
      if (stage_.partitions) {
        take_unlisted();
      }
    }
    conclude();
    return std::move(found_);
  }

 private:
  std::optional<FinishedStage> read(std::string_view name) {
    try {
      Manifest manifest = read_manifest(*files_, stage_.directory, name);
      Lineage lineage = lineage_of(manifest);
      return FinishedStage{std::move(manifest), std::move(lineage)};
    } catch (const Error& error) {
      if (error.code() != ErrorCode::not_found) {
        note_damage(error);
      }
      return std::nullopt;
    }
  }

  Change change_since(const FinishedStage& earlier) const {
    if (earlier.manifest.version != 1) {
      const Sources& sources = earlier.lineage.sources;
      const bool is_current = current_ != nullptr && *current_ == sources;
      return is_current ? std::nullopt : call_.change_since(sources, Aspect::rows);
    }
    if (earlier.manifest.stage_key != stage_.key_in_version_1) {
      return "its version, type or number of partitions has changed";
    }
    return call_.change_since_version_1();
  }

  // Each partition may have read one of another dataset's, so old ones go with new ones only if
  // those still begin and end at the same rows.
  Change recut_since(const Sources& sources) const {
    if (sources.empty() || !call_.change_since(sources, Aspect::cuts)) {
      return conflict_in(sources);
    }
    return message(stage_.items != nullptr ? "its items have changed" : "it was not finished",
                   ", and what it reads is cut into other partitions now");
  }

  Change subclass_change_in(const Schema& stored) {
    Change change =
        stage_.description != nullptr ? subclass_change(*stage_.description, stored) : std::nullopt;
    found_.has_lookalikes = found_.has_lookalikes || change.has_value();
    return change;
  }

  // Returns whether all of it can be used.
  bool take_finished(const FinishedStage& earlier) {
    const Manifest& manifest = earlier.manifest;
    stale_ = change_since(earlier);
    if (stale_ || (stale_ = subclass_change_in(manifest.schema))) {
      return false;
    }
    if (stage_.items == nullptr) {
      found_.blocks.resize(manifest.blocks.size());
    }
    core_.workers().run(manifest.blocks.size(), call_.watch(),
                        [&](std::size_t index, const CallWatch& watch) {
                          consider_listed(index, manifest.blocks[index], watch);
                        });
    found_.lineage.sources = earlier.lineage.sources;
    if (found_.blocks == manifest.blocks) {
      found_.schema = manifest.schema;
      found_.finished = manifest.version != 1;
      return true;
    }
    if (!stage_.partitions) {
      found_.blocks.clear();
    } else if ((stale_ = recut_since(earlier.lineage.sources))) {
      found_.discard(*stale_);
    }
    return false;
  }

  // The partitions that a run finished before it was interrupted. A file's name vouches for it,
  // unless an old manifest lists it: then it is only there for its readers.
  void take_unlisted() {
    const std::vector<std::string> old = old_manifest_names(*files_, stage_.directory);
    std::optional<FileNames> listed = files_listed_by(*files_, stage_.directory, old);
    if (!listed) {
      return;
    }
    note_keys(old.empty());
    if (found_.earlier) {
      for (const SavedBlock& block : found_.earlier->manifest.blocks) {
        listed->insert(block.file);
      }
    }
    std::vector<std::string> names = files_->list(stage_.directory);
    std::erase_if(names, [&](const std::string& name) {
      const std::optional<std::size_t> partition = stage_.partition_in(name);
      return !partition || !is_missing(found_.blocks[*partition]) || listed->contains(name);
    });
    core_.workers().run(
        names.size(), call_.watch(),
        [&](std::size_t index, const CallWatch& watch) { consider_unlisted(names[index], watch); });
    if (subclass_change_) {
      stale_ = subclass_change_;
      found_.discard(*stale_);
    }
  }

  void note_keys(bool may_be_version_1) {
    Lineage& lineage = found_.lineage;
    if (std::optional<FinishedStage> unfinished = read(kLineageName)) {
      Sources& sources = unfinished->lineage.sources;
      stale_ = call_.change_since(sources, Aspect::rows);
      if (!stale_ && !(stale_ = recut_since(sources))) {
        lineage.keys = std::move(unfinished->lineage.keys);
        lineage.sources.merge(sources);
      }
    } else if (may_be_version_1 && !damaged_ &&
               (!found_.earlier || found_.earlier->manifest.version == 1)) {
      if (Change change = call_.change_since_version_1(); !change) {
        lineage.keys.insert(stage_.key_in_version_1);
      } else if (!stale_) {
        stale_ = std::move(change);
      }
    }
    lineage.keys.insert(key_of(*call_.sources()));
  }

  const char* why_none_is_found() const {
    if (damaged_) {
      return "its checkpoint was damaged";
    }
    return stage_.items != nullptr && found_.earlier ? "all its items are new or have changed"
                                                     : "it had no checkpoint";
  }

  void conclude() {
    if (!stage_.partitions || !found_.has_blocks()) {
      found_.discard(stale_.value_or(why_none_is_found()));
      return;
    }
    const auto missing = std::ranges::count_if(found_.blocks, is_missing);
    found_.reason.reset();
    if (missing != 0) {
      found_.reason = message(missing, " of its ", found_.blocks.size(),
                              stage_.items != nullptr ? " items had " : " partitions had ",
                              damaged_ ? "a damaged checkpoint, or none" : "no checkpoint");
    }
  }

  void consider_listed(std::size_t index, const SavedBlock& listed, const CallWatch& watch) {
    const std::optional<std::size_t> partition =
        stage_.items != nullptr ? stage_.partition_in(listed.file) : index;
    if (!partition) {
      return;
    }
    try {
      const SavedFile file(files_, stage_.directory, listed, Origin::outside);
      const Block block = file.block(core_.reader_memory());
      check_segments(*data_of(block), watch);
      take(*partition, listed);
      watch.finish_partition();
    } catch (const Error& error) {
      note_damage(error);
    }
  }

  void consider_unlisted(const std::string& name, const CallWatch& watch) {
    const std::size_t number = partition_of(name).value_or(0);
    try {
      const Block block =
          open_block_file(join_path(stage_.directory, name), {core_.reader_memory(), files_});
      for (const std::uint64_t key : found_.lineage.keys) {
        SavedBlock saved = describe_block(data_of(block)->footer(), number, key);
        if (saved.file == name && has_current_subclasses(block.schema())) {
          check_segments(*data_of(block), watch);
          take(stage_.partition_in(name).value_or(0), std::move(saved));
          watch.finish_partition();
          return;
        }
      }
    } catch (const Error& error) {
      note_damage(error);
    }
  }

  bool has_current_subclasses(const Schema& schema) {
    const std::scoped_lock lock(mutex_);
    if (!subclass_change_) {
      subclass_change_ = subclass_change_in(schema);
    }
    return !subclass_change_;
  }

  static void check_segments(const BlockData& data, const CallWatch& watch) {
    for_each_segment(data, [&](Bytes /*segment*/) { watch.check(); });
    watch.add(data.footer().rows(), data.footer().file_size());
  }

  void take(std::size_t partition, SavedBlock saved) {
    const std::scoped_lock lock(mutex_);
    found_.blocks[partition] = std::move(saved);
  }

  // Call it while handling `error`, which it throws again if that is not damage.
  void note_damage(const Error& error) {
    switch (error.code()) {
      case ErrorCode::corrupt:
      case ErrorCode::not_found:
      case ErrorCode::io:
        damaged_ = true;
        core_.warn(message("part of the checkpoint of stage '", stage_.name,
                           "' cannot be used, and will be made again: ", error.what()));
        return;
      default:
        throw;
    }
  }

  StoreCore& core_;
  const std::shared_ptr<FileSystem>& files_;
  JobHistory::Call& call_;
  const Stage& stage_;
  const Sources* current_;
  Change stale_;  // of the latest attempt at the stage
  std::atomic<bool> damaged_ = false;
  std::mutex mutex_;  // guards the rest while the workers run
  Change subclass_change_;
  StageCheckpoint found_;
};

}  // namespace

bool StageCheckpoint::has_blocks() const {
  return !std::ranges::all_of(blocks, is_missing);
}

void StageCheckpoint::discard(std::string why) {
  std::ranges::fill(blocks, SavedBlock{});
  schema.reset();
  lineage = {};
  reason = std::move(why);
}

StageCheckpoint find_checkpoint(StoreCore& core, JobHistory::Call& call, const Sources* current) {
  return CheckpointSearch(core, call, current).run();
}

}  // namespace colstash::detail
