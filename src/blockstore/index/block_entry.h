// What the index knows of a dataset and of each of its blocks.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "blockstore/disk/block_file.h"
#include "blockstore/index/block_state.h"
#include "blockstore/index/dataset_types.h"
#include "blockstore/index/eviction_node.h"
#include "blockstore/index/index_lock.h"
#include "blockstore/index/kept_parts.h"
#include "blockstore/index/ledger.h"
#include "colstash/stats.h"
#include "colstash/writer.h"

namespace colstash::detail {

class DatasetState;
struct BlockEntry;
using DatasetPointer = std::shared_ptr<DatasetState>;
using EntryPointer = std::shared_ptr<BlockEntry>;

/// Called with a block that has just been written and is still pinned, under no lock, on the thread
/// that wrote it. What it throws fails the computation or the persist.
using BlockHook = std::function<void(const EntryPointer& entry)>;

/// How a dataset's partitions are computed.
struct Recipe {
  ComputeFunction compute;
  BlockHook on_computed;
  std::vector<std::uint64_t> rows{};  ///< See DatasetOptions::rows.

  std::optional<std::uint64_t> rows_of(std::size_t partition) const {
    return partition < rows.size() ? std::optional(rows[partition]) : std::nullopt;
  }
};

/// A partition that is in a file.
struct PartitionFile {
  std::size_t partition = 0;
  std::uint64_t rows = 0;
  std::shared_ptr<const BlockFile> file{};
};

/// Finds a partition of a dataset that belongs to another process, if that has it.
using Lender = std::function<std::optional<PartitionFile>(std::size_t partition)>;

/// The first appended partition of a dataset that has none.
constexpr std::size_t kNoAppends = std::numeric_limits<std::size_t>::max();

/// What other processes read a dataset from, as it was between two appends.
struct SharedFiles {
  std::vector<PartitionFile> files;
  std::shared_ptr<const BlockFile> table;     ///< Lists them.
  mutable std::atomic<bool> damaged = false;  ///< One of them has been found so.
  std::shared_ptr<const SharedFiles>
      earlier;  ///< What these replace, which may still have readers.
};

class DatasetState {
 public:
  /// `loose` ones are made by puts, a block at a time.
  DatasetState(std::string dataset_name, Level default_level, bool is_loose)
      : name(std::move(dataset_name)), level(default_level), loose(is_loose) {}

  enum class Stage : std::uint8_t {
    draft,  ///< Being written, and not yet under its name.
    published,
    retired,  ///< Its blocks go with its last lease.
  };

  std::vector<EntryPointer> entries_in_order() const COLSTASH_LOCKED;

  const std::string name;
  const Level level;
  const bool loose;

  Stage stage COLSTASH_GUARDED = Stage::draft;
  bool replaces COLSTASH_GUARDED = false;  ///< Whether it may take its name from another dataset.
  std::size_t partitions COLSTASH_GUARDED = 0;
  /// The partitions from this one on were appended, and its recipe cannot compute them.
  std::size_t first_appended COLSTASH_GUARDED = kNoAppends;
  /// Each entry refers back to the dataset, until the index takes it out.
  std::unordered_map<std::size_t, EntryPointer> entries COLSTASH_GUARDED;
  DatasetTypes types COLSTASH_GUARDED;
  /// See Catalog::first_rows(). Dropped whenever an entry goes, or comes to have other rows.
  std::shared_ptr<const std::vector<std::uint64_t>> first_rows COLSTASH_GUARDED;
  std::shared_ptr<const JudgedText> judged_text COLSTASH_GUARDED;  ///< Dropped when an entry goes.
  std::shared_ptr<const Recipe> recipe COLSTASH_GUARDED;
  std::shared_ptr<const Lender> lender COLSTASH_GUARDED;
  std::shared_ptr<const SharedFiles> shared COLSTASH_GUARDED;
  /// Spill files that its blocks no longer need, but that a forked child may be reading.
  std::vector<std::shared_ptr<const BlockFile>> inherited_files COLSTASH_GUARDED;
  std::size_t leases COLSTASH_GUARDED = 0;  ///< Reads under way, open scans and holds.
  Usage usage COLSTASH_GUARDED;
  std::uint64_t bytes COLSTASH_GUARDED = 0;    ///< See Dataset::bytes().
  std::uint64_t losable COLSTASH_GUARDED = 0;  ///< Of its blocks that eviction could lose now.
};

/// A partition of `dataset`; or, if that is null, of whichever dataset has the name.
struct BlockAddress {
  BlockId id;
  DatasetPointer dataset{};
  /// If a pass over many blocks is asking: how large each could be, for them all to fit in memory.
  std::uint64_t room_in_pass = std::numeric_limits<std::uint64_t>::max();
};

/// What evicting a block would take.
enum class EvictionCost : std::uint8_t {
  nothing,  ///< It has a file, or is memory_only and can be computed again.
  spill,
  loss,  ///< It is memory_only, and the only copy.
};

/// When the columns of a block were last read from its file, by the clock of EvictionNode, or 0.
/// Columns share the slots, so one may seem to be in more use than it is.
struct ColumnReads : std::array<std::uint64_t, 32> {
  static constexpr std::size_t slot_of(std::size_t column) { return column % 32; }
};

/// Change one only during a Residency::Change.
struct BlockEntry : EvictionNode {
  BlockEntry(DatasetPointer owner, std::size_t number)
      : dataset(std::move(owner)), partition(number) {}

  BlockId id() const { return {dataset->name, partition}; }
  void make(Move move) COLSTASH_LOCKED { state = after(state, move); }
  bool present() const COLSTASH_LOCKED { return data || file; }
  bool in_dataset() const COLSTASH_LOCKED {
    return state != BlockState::orphaned && state != BlockState::removed;
  }
  bool recomputable() const COLSTASH_LOCKED {
    return computed_for_caller || (dataset->recipe && partition < dataset->first_appended);
  }
  /// What it occupies where it is.
  std::uint64_t size() const COLSTASH_LOCKED;
  BlockInfo info() const COLSTASH_LOCKED;

  const DatasetPointer dataset;
  const std::size_t partition;

  std::shared_ptr<const BlockData> data COLSTASH_GUARDED;  ///< In memory.
  /// Beside `data` only if it is saved, or another process may read it.
  std::shared_ptr<const BlockFile> file COLSTASH_GUARDED;
  std::shared_ptr<KeptParts> parts COLSTASH_GUARDED;           ///< Never beside `data`.
  std::unique_ptr<ColumnReads> column_reads COLSTASH_GUARDED;  ///< Made on first need.
  /// Of its bytes in memory, by narrow reads, since that last came to a use of the block.
  std::uint64_t bytes_used COLSTASH_GUARDED = 0;
  IndexCharge charge COLSTASH_GUARDED;  ///< While it is present.
  std::uint64_t rows COLSTASH_GUARDED = 0;
  std::uint32_t pins COLSTASH_GUARDED = 0;
  std::uint32_t holds COLSTASH_GUARDED = 0;
  BlockState state COLSTASH_GUARDED = BlockState::absent;
  Level level COLSTASH_GUARDED = Level::memory_and_disk;
  /// By get_or_compute(), whose caller can do so again.
  bool computed_for_caller COLSTASH_GUARDED = false;
  /// While it was being written, or its dataset was a draft.
  bool spilled_early COLSTASH_GUARDED = false;

  // Residency's record of how it has counted the block.
  std::optional<EvictionCost> listed COLSTASH_GUARDED;  ///< Set while it is in an eviction order.
  bool diskless COLSTASH_GUARDED = false;
};

}  // namespace colstash::detail
