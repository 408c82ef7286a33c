// One read of a dataset: a count, an aggregate or a scan.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "blockstore/cache/pin.h"
#include "blockstore/core/store_core.h"
#include "blockstore/read/snapshot.h"
#include "blockstore/tasks/call_watch.h"
#include "colstash/dataset.h"

namespace colstash::detail {

/// Holds a lease, so the dataset's blocks outlast an unpersist, and sees no later append. Any
/// thread may use it. If the handle reads only some partitions, they are numbered here from 0, in
/// the order chosen.
class DatasetRead {
 public:
  /// Throws if the store is closed, or the dataset is retired.
  DatasetRead(const Dataset& dataset, const Control& control);
  DatasetRead(const DatasetRead&) = delete;
  DatasetRead& operator=(const DatasetRead&) = delete;
  ~DatasetRead();

  StoreCore& core() const { return *core_; }
  const CallWatch& watch() const { return watch_; }
  /// As they were when the read began.
  std::size_t partitions() const { return partitions_; }
  /// Whether reading the partition now would compute it.
  bool must_compute(std::size_t partition) const;
  /// See DatasetOptions::rows.
  std::optional<std::uint64_t> declared_rows(std::size_t partition) const;

  /// The number of the first row of each partition, as far as the one after that which has `row`,
  /// or after the last if none has. It computes no partition beyond those; and once the types are
  /// known, none whose rows were declared.
  std::shared_ptr<const std::vector<std::uint64_t>> first_rows(std::uint64_t row) const;

  /// As far as the dataset still has what was kept: that is for one partition at a time.
  TextVerdicts text_verdicts(std::size_t partition) const;
  void keep(std::size_t partition, TextVerdicts verdicts) const;

  /// Whether a partition that has never been computed might need wider types.
  bool may_widen() const;
  /// That of the partitions seen so far, computing them in order until one has a schema.
  Schema first_schema() const;
  /// Computes as many partitions as it takes to know.
  Schema schema(bool all_alternatives) const;
  /// The same; but if only some partitions are read, and their types do not suit the options, it
  /// computes the others too.
  Schema schema_for(const ScanOptions& options, bool all_alternatives) const;
  /// For a borrowed dataset: has the index know of every partition that its lender has.
  void find_lent() const;

  /// Computes the partition if it is missing, or throws ErrorCode::lost.
  std::shared_ptr<const Pin> pin(std::size_t partition, Access access,
                                 const CallWatch& watch) const;
  /// The same, for a read of the whole of just this block, which is no part of a pass.
  std::shared_ptr<const Pin> pin_alone(std::size_t partition) const;
  /// Whether a read of `pin` that has just failed should go on from another copy of its block.
  /// `failures` counts this one, and bounds the attempts.
  bool can_recover(const Pin& pin, int failures) const;
  /// Calls `use` on a partition, and again if its file fails and it can be had another way. Then
  /// counts the partition as done.
  void read(std::size_t partition, Access access, const CallWatch& watch,
            const std::function<void(const Block&)>& use) const;
  /// The same, for a look that is no part of the read's progress.
  void look_at(std::size_t partition, Access access, const CallWatch& watch,
               const std::function<void(const Block&)>& use) const;
  /// Calls `use` for every partition's metadata: on this thread for those that are there, and on
  /// several for those that must be computed.
  void read_metadata(const std::function<void(const Block&)>& use) const;
  /// All its rows. It computes only the missing partitions whose rows were not declared.
  std::uint64_t count() const;

 private:
  DatasetRead(const Dataset& dataset, const Control& control, const DatasetView& view);

  std::shared_ptr<const Pin> pin_at(BlockAddress place, Access access,
                                    const CallWatch& watch) const;
  std::shared_ptr<const Pin> use_block(std::size_t partition, Access access, const CallWatch& watch,
                                       const std::function<void(const Block&)>& use) const;
  void read_metadata_unless(const std::function<bool(std::size_t)>& is_settled,
                            const std::function<void(const Block&)>& use) const;
  BlockAddress address(std::size_t partition) const;
  DatasetView view() const { return snapshot_.applied_to(core_->view(*dataset_)); }
  /// Null if nothing can compute the partition.
  std::shared_ptr<const Recipe> recipe(const BlockId& id) const;
  DatasetView view_with_schema() const;
  void ask_lender(const BlockAddress& address) const;

  const std::shared_ptr<StoreCore> core_;
  const DatasetPointer dataset_;
  const std::shared_ptr<const std::vector<std::size_t>> chosen_;
  const Snapshot snapshot_;
  const std::size_t partitions_;
  const std::shared_ptr<const Lender> lender_;
  CallWatch watch_;
};

/// Whether a partition that has never been computed might need wider types.
bool may_widen(const DatasetView& view);

/// Throws ErrorCode::invalid_argument unless `partition` is one of its `partitions`.
void check_has_partition(const Dataset& dataset, std::size_t partitions, std::size_t partition);

/// Whether a scan of records of `schema` could have these options.
bool suits(const Schema& schema, const ScanOptions& options);

/// Narrow, unless the scan decodes every row and column.
Access access_for(const Schema& schema, const ScanOptions& options);

/// The schema of the blocks so far, if any has one and no other can widen it. Throws
/// ErrorCode::type_mismatch if blocks that were put have none in common.
std::optional<Schema> known_schema(const std::shared_ptr<StoreCore>& core,
                                   const DatasetPointer& dataset, const DatasetView& view);

/// Throws ErrorCode::type_mismatch if one of the first `partitions` cannot be read, whole, as the
/// dataset's schema.
void check_widening(const Dataset& dataset, std::size_t partitions, const CallWatch& watch);

}  // namespace colstash::detail
