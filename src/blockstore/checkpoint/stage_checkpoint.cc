#include "blockstore/checkpoint/stage_checkpoint.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "blockstore/checkpoint/file_names.h"
#include "blockstore/checkpoint/manifest.h"
#include "blockstore/checkpoint/saved_file.h"
#include "blockstore/disk/directories.h"
#include "blockstore/disk/paths.h"
#include "blockstore/store_core.h"
#include "serde/charged_buffer.h"
#include "serde/schema_codec.h"

namespace colstash::detail {
namespace {

std::uint64_t key_of(const std::string& name, std::optional<std::size_t> partitions,
                     const StageOptions& options) {
  Buffer identity;
  write_text(identity, name);
  write_text(identity, options.version);
  identity.push(partitions.has_value());
  write_varint(identity, partitions.value_or(0));
  if (options.schema) {
    write_schema(identity, *options.schema);
  }
  return std::max<std::uint64_t>(checksum(identity.view()), 1);
}

class CheckpointSearch {
 public:
  CheckpointSearch(StoreCore& core, const Stage& stage, const Watch& watch)
      : core_(core), files_(core.options().file_system), stage_(stage), watch_(watch) {}

  StageCheckpoint run() {
    if (!has_real_directory(*files_, stage_.directory)) {
      return nothing();
    }
    const std::optional<Manifest> manifest = current_manifest();
    if (!manifest && !stage_.partitions) {
      return nothing();
    }
    found_.blocks.resize(stage_.partitions ? *stage_.partitions : manifest->blocks.size());
    const std::vector<std::string> names =
        manifest && !stage_.partitions ? listed_names(*manifest) : files_->list(stage_.directory);
    core_.workers().run(names.size(), watch_, [&](std::size_t index, const Watch& watch) {
      consider(names[index], watch);
    });

    if (manifest && manifest->blocks == found_.blocks) {
      return {manifest->blocks, manifest->schema, true};
    }
    // Without a schema the partitions found are all empty, and computing them is how to get one.
    return stage_.partitions && found_.schema ? std::move(found_) : nothing();
  }

 private:
  StageCheckpoint nothing() const {
    return {std::vector<SavedBlock>(stage_.partitions.value_or(0)), std::nullopt, false};
  }

  static std::vector<std::string> listed_names(const Manifest& manifest) {
    std::vector<std::string> names;
    names.reserve(manifest.blocks.size());
    for (const SavedBlock& block : manifest.blocks) {
      names.push_back(block.file);
    }
    return names;
  }

  std::optional<Manifest> current_manifest() const {
    try {
      Manifest manifest = read_manifest(*files_, stage_.directory);
      if (manifest.stage_key == stage_.key) {
        return manifest;
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::not_found) {
        warn_or_rethrow(error);
      }
    }
    return std::nullopt;
  }

  // Takes the file if its name vouches for it, as one of this stage's, and its chunks are whole.
  void consider(const std::string& name, const Watch& watch) {
    const std::optional<std::size_t> partition = partition_of(name);
    if (!partition || *partition >= found_.blocks.size()) {
      return;
    }
    try {
      const Block block =
          open_block_file(join_path(stage_.directory, name), {core_.reader_memory(), files_});
      SavedBlock saved = describe_block(*data_of(block), *partition, stage_.key);
      if (saved.file == name) {
        check_segments(*data_of(block), watch);
        take(*partition, std::move(saved), block.schema());
        watch.finish_partition();
      }
    } catch (const Error& error) {
      warn_or_rethrow(error);
    }
  }

  static void check_segments(const BlockData& data, const Watch& watch) {
    const Footer footer = data.footer();
    ChargedBuffer spare(data.memory());
    const auto check = [&](const SegmentEntry& segment) {
      watch.check();
      if (segment.size != 0) {
        data.load(segment, spare.buffer);
      }
    };
    for (std::size_t index = 0; index < footer.dictionary_count(); ++index) {
      check(footer.dictionary(index));
    }
    for (std::size_t index = 0; index < footer.chunk_count(); ++index) {
      check(footer.chunk(index));
    }
    watch.add(footer.rows(), footer.file_size());
  }

  void take(std::size_t partition, SavedBlock saved, const Schema& schema) {
    const std::scoped_lock lock(mutex_);
    // A partition with no rows may have been written with a schema that means nothing.
    if (saved.rows != 0) {
      found_.schema = found_.schema ? merge_schemas(*found_.schema, schema) : schema;
    }
    found_.blocks[partition] = std::move(saved);
  }

  // Call it while handling `error`.
  void warn_or_rethrow(const Error& error) const {
    switch (error.code()) {
      case ErrorCode::corrupt:
      case ErrorCode::not_found:
      case ErrorCode::io:
        core_.warn(message("part of the checkpoint of stage '", stage_.name,
                           "' cannot be used, and will be made again: ", error.what()));
        return;
      default:
        throw;
    }
  }

  StoreCore& core_;
  const std::shared_ptr<FileSystem>& files_;
  const Stage& stage_;
  const Watch& watch_;
  std::mutex mutex_;  // guards found_ while the workers run
  StageCheckpoint found_;
};

}  // namespace

Stage::Stage(const std::string& job_directory, std::string stage_name,
             std::optional<std::size_t> partition_count, const StageOptions& options)
    : name(std::move(stage_name)),
      directory(join_path(job_directory, message(escape_name(name), kStageSuffix))),
      partitions(partition_count),
      key(key_of(name, partitions, options)) {
  if (name.empty()) {
    fail(ErrorCode::invalid_argument, "the name of a stage is empty");
  }
}

StageCheckpoint find_checkpoint(StoreCore& core, const Stage& stage, const Watch& watch) {
  return CheckpointSearch(core, stage, watch).run();
}

}  // namespace colstash::detail
