// The names of a store's datasets, and their lives: draft, published, retired.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "blockstore/index/index.h"
#include "colstash/dataset.h"

namespace colstash::detail {

/// The parts of a DatasetState that change, at one moment.
struct DatasetView {
  bool has_appends() const { return first_appended < partitions; }

  std::size_t partitions = 0;
  std::size_t first_appended = kNoAppends;
  bool every_partition_seen = false;
  std::shared_ptr<const Schema> schema{};
  std::shared_ptr<const Schema> schema_before_appends{};
  std::shared_ptr<const ValuedColumns> valued{};
  std::shared_ptr<const JudgedText> judged_text{};
  bool inferred = false;
  bool types_have_differed = false;
  std::shared_ptr<const Recipe> recipe{};
  std::shared_ptr<const Lender> lender{};
  std::shared_ptr<const SharedFiles> shared{};
  Usage usage{};
  std::uint64_t bytes = 0;
};

/// What becomes of a dataset's types when a draft is appended to it.
struct Addition {
  std::size_t after = 0;  ///< The dataset's partitions when this was worked out.
  std::shared_ptr<const Schema> schema{};
  std::shared_ptr<const ValuedColumns> valued{};
};

/// Every method may be called from any thread, and takes the index's lock.
class Catalog {
 public:
  explicit Catalog(Index& index) : index_(index) {}

  /// Throws ErrorCode::already_exists if the name is taken and `replace` is not set.
  DatasetPointer draft(std::string name, DatasetOptions options, std::size_t partitions,
                       std::shared_ptr<const Recipe> recipe);
  /// For a draft, whose blocks so far must be readable as `schema` with ScanOptions::widen.
  void widen(DatasetState& dataset, Schema schema);
  void forget_recipe(DatasetState& dataset);
  void keep(DatasetState& dataset, std::shared_ptr<const JudgedText> judged);
  /// For a draft whose partitions are another process's. See DatasetTypes::is_final.
  void set_lender(DatasetState& dataset, Lender lender, bool schema_is_final,
                  std::size_t first_appended);
  /// Keeps the files for as long as the dataset, unless it has newer ones by now. Returns those
  /// that it has.
  std::shared_ptr<const SharedFiles> share(DatasetState& dataset,
                                           std::shared_ptr<const SharedFiles> files);
  /// Gives a draft its name. Throws as draft() does.
  void publish(const DatasetPointer& dataset);
  /// Gives a dataset the blocks of a draft that have rows, as its next partitions, and retires the
  /// draft. Returns false, and does nothing, if another append has come first. Throws as lease().
  bool append(const DatasetPointer& dataset, const DatasetPointer& draft, Addition addition);
  void retire(const DatasetPointer& dataset);
  /// Keeps the dataset's blocks although it is retired. Throws ErrorCode::not_found if it already
  /// is.
  void lease(DatasetState& dataset);
  void end_lease(const DatasetPointer& dataset);
  /// Lets go of every dataset. None can be added afterwards.
  void close();

  /// Whether a block being written there cannot be published, as another dataset has the name.
  bool name_is_taken(const BlockAddress& address) const;
  DatasetPointer find(std::string_view name) const;
  std::vector<DatasetPointer> datasets() const;
  DatasetView view(const DatasetState& dataset) const;
  /// By partition. Those that a loose dataset has no record of are always left out.
  std::vector<BlockInfo> blocks(const DatasetState& dataset, bool with_absent) const;
  /// The number of the first row of each partition, up to the first that has never been seen or
  /// else the one after the last. It is kept, so asking again costs nothing.
  std::shared_ptr<const std::vector<std::uint64_t>> first_rows(DatasetState& dataset);
  /// Without the figures that the ledger and the spill directory keep.
  Stats stats() const;

 private:
  void take_block(BlockEntry& from, BlockEntry& to) COLSTASH_LOCKED;
  void check_alive(const DatasetState& dataset) const COLSTASH_LOCKED;
  void check_name(const DatasetState& draft) const COLSTASH_LOCKED;

  Index& index_;
};

[[noreturn]] void fail_name_taken(const std::string& name);

}  // namespace colstash::detail
