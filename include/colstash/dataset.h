// A dataset: a name and numbered partitions, read as one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "colstash/block.h"
#include "colstash/control.h"
#include "colstash/export.h"
#include "colstash/records.h"
#include "colstash/stats.h"
#include "colstash/store_options.h"
#include "colstash/writer.h"

namespace colstash {

namespace detail {
class DatasetState;
class DatasetWrite;
class StoreCore;
struct Snapshot;
}  // namespace detail

class DatasetWriter;

/// The order of a pass by Dataset::batches(), and which part of it to take.
struct BatchOrder {
  /// If set, the rows are shuffled, in an order that depends only on this and on the data.
  std::optional<std::uint64_t> seed{};
  /// The pass is split into `shares` that do not overlap, and this one is read.
  std::size_t share = 0;
  std::size_t shares = 1;
};

/// A handle to a dataset of a store. Copies are cheap, and any number of threads may use one.
///
/// A read computes the partitions that it needs and that are missing. If nothing can compute one,
/// it throws ErrorCode::lost, naming the block: an answer is never short. Once the dataset is
/// unpersisted or replaced, new reads throw not_found; scans already open finish on the old data.
class COLSTASH_API Dataset {
 public:
  const std::string& name() const;
  Level level() const;
  std::size_t partitions() const;
  /// The type of its records, all alternatives included. Unless it was declared, computes every
  /// partition that might widen it; and in any case, every one that might add a subclass.
  Schema schema(const Control& control = {}) const;
  /// As schema(), but never computes: nothing, while partitions might still widen it.
  std::optional<Schema> known_schema() const;

  /// What it occupies now, in memory and on disk, metadata included, each block once.
  std::uint64_t bytes() const;
  /// How many times more bytes its rows would take as Arrow, estimated from a few chunks; or
  /// nothing, if no rows are there. Never computes, and does not count as a read.
  std::optional<double> compression_ratio() const;
  /// Where each partition is now. For a dataset made by puts, those never put are left out.
  std::vector<BlockInfo> blocks() const;
  Usage stats() const;

  /// One partition, pinned while held. Its types may be narrower than schema(): see
  /// ScanOptions::widen.
  Block block(std::size_t partition, const Control& control = {}) const;
  /// The partitions in order, as batches of one schema. Checks the options now, and decodes nothing
  /// until it is pulled. A long scan that goes to Arrow decodes a few chunks ahead, on the store's
  /// threads; any other pins one block at a time. The scan keeps a copy of `control`.
  Scan scan(const ScanOptions& options = {}, const Control& control = {}) const;
  /// As scan(), but every batch except the last has exactly `rows`, whatever options.batch_rows
  /// says. A shuffle reads every row before its first batch, and those that do not fit in the
  /// budget wait in a spill file. Shares are stretches of the pass that differ by at most one row.
  Scan batches(std::size_t rows, const ScanOptions& options = {}, const BatchOrder& order = {},
               const Control& control = {}) const;
  /// The rows that have these numbers, from 0, in this order, with any repeats. It decodes only
  /// those, and computes partitions only up to the last that it needs; while the schema is not
  /// known, it has the types of those. Throws ErrorCode::invalid_argument now for a row that is out
  /// of range, and for options that have a filter, a limit or `dictionaries`.
  Scan take(std::span<const std::uint64_t> rows, const ScanOptions& options = {},
            const Control& control = {}) const;
  /// Every record that passes `filter`, in order.
  template <class T>
  RecordRange<T> records(const Filter& filter = {}, const Control& control = {}) const {
    return RecordRange<T>(scan(record_scan_options<T>(schema(control), filter), control));
  }
  /// One column, as a span for each tile.
  template <class T>
  ColumnRange<T> column(std::string_view column_name, const Filter& filter = {},
                        const Control& control = {}) const {
    return ColumnRange<T>(
        scan(column_scan_options<T>(schema(control), column_name, filter), control));
  }

  /// These work on several partitions at once, and otherwise as those of Block. With no filter,
  /// count() reads only metadata of the blocks that are there.
  std::uint64_t count(const Filter& filter = {}, const Control& control = {}) const;
  Scalar sum(std::string_view column, const Filter& filter = {}, const Control& control = {}) const;
  Scalar min(std::string_view column, const Filter& filter = {}, const Control& control = {}) const;
  Scalar max(std::string_view column, const Filter& filter = {}, const Control& control = {}) const;
  /// The mean of a column's numbers, nulls left out; or nothing, if it has none.
  std::optional<double> mean(std::string_view column, const Filter& filter = {},
                             const Control& control = {}) const;

  /// Adds the records of a range as new partitions, all or none, and encodes no old row again.
  /// Every handle then sees them; reads that have begun keep their rows and types. The types widen,
  /// even if they were declared, or it throws ErrorCode::type_mismatch. If schema() would compute
  /// partitions, so does this. With no records, nothing changes.
  ///
  /// The rows have the dataset's level; but a computed dataset, which loses none, keeps them at
  /// memory_and_disk rather than memory_only. Throws ErrorCode::invalid_argument for a job's stage
  /// and for a dataset that is made by puts.
  template <std::ranges::input_range Range>
  void append(Range&& records, const Control& control = {}) const;
  /// The same for an Arrow stream, which it takes over whatever happens.
  void append(ArrowArrayStream* stream, const Control& control = {}) const;
  /// The same for hosts that push. The rows are added when the writer is committed, after those of
  /// any that was committed before it.
  DatasetWriter appender(Schema schema, const Control& control = {}) const;

  /// Writes a directory of block files and a manifest, computing what is missing, and returns once
  /// they are durable. Whatever happens, an earlier save there or this one is left whole. Blocks
  /// that the earlier one has are not written again. Throws ErrorCode::already_exists if the
  /// directory holds other files, or is being saved to.
  void save(const std::string& directory, const Control& control = {}) const;

  /// Frees the name at once, and each block with its last pin. Does nothing the second time.
  void unpersist() const;

 private:
  friend struct detail::Internals;
  friend struct detail::Snapshot;

  Dataset(std::shared_ptr<detail::StoreCore> core, std::shared_ptr<detail::DatasetState> state);

  std::shared_ptr<detail::StoreCore> core_;
  std::shared_ptr<detail::DatasetState> state_;
  std::shared_ptr<const std::vector<std::size_t>> chosen_;  // the partitions that it reads, or all
  std::shared_ptr<const detail::Snapshot> snapshot_;        // set if it sees no later append
};

/// A dataset that remembers the C++ type of its records, so that `records()` need not be told.
template <class T>
class DatasetOf : public Dataset {
 public:
  explicit DatasetOf(Dataset dataset) : Dataset(std::move(dataset)) {}

  template <class As = T>
  RecordRange<As> records(const Filter& filter = {}, const Control& control = {}) const {
    return Dataset::records<As>(filter, control);
  }
};

/// For a dataset that is computed from a function.
struct DatasetOptions {
  Level level = Level::memory_and_disk;
  /// Take the name from a dataset that has it, instead of throwing ErrorCode::already_exists.
  bool replace = false;
  /// The type of the records. Unset means one that holds those of every partition, so that all
  /// are computed before a scan can begin.
  std::optional<Schema> schema{};
  /// The rows of each partition, if they are known, so that counting computes none. A partition
  /// that turns out to have another number is an error.
  std::vector<std::uint64_t> rows{};
};

/// For a dataset that is read from a stream.
struct PersistOptions {
  Level level = Level::memory_and_disk;
  /// Take the name from a dataset that has it, instead of throwing ErrorCode::already_exists.
  bool replace = false;
  /// A partition ends at about this many encoded bytes. 0 picks a size to suit the budget.
  std::uint64_t partition_bytes = 0;
  Control control{};
};

/// For a dataset that is loaded from a directory.
struct LoadOptions {
  std::string name{};  ///< Empty means the directory's own name.
  Level level = Level::memory_and_disk;
  /// Take the name from a dataset that has it, instead of throwing ErrorCode::already_exists.
  bool replace = false;
};

/// Cuts what is appended into bounded partitions, and publishes them together. For one thread at a
/// time. Destroying it before commit() publishes nothing and frees everything. If a memory_only
/// dataset does not fit, it throws ErrorCode::over_budget.
class COLSTASH_API DatasetWriter {
 public:
  DatasetWriter(DatasetWriter&& other) noexcept;
  DatasetWriter& operator=(DatasetWriter&& other) noexcept;
  ~DatasetWriter();

  template <class T>
  void append(const T& record) {
    if (rows_until_check_ == 0) [[unlikely]] {
      check_partition();
    }
    if (!writer_->append(record)) [[unlikely]] {
      fail_to_fit();
    }
    --rows_until_check_;
  }
  /// Takes every row of a batch of the writer's schema. The batch stays the caller's. If it
  /// throws after taking some, so does commit().
  void append_arrow(const ArrowArray& batch);
  /// The same for every row that is left in a stream.
  void append_arrow(ArrowReader& reader);
  /// Changes the schema, for the rows to come and for the dataset. Earlier rows are widened as they
  /// are read; commit() throws ErrorCode::type_mismatch if one of them cannot be.
  void widen(Schema schema);
  /// See Writer::expect_rows().
  void expect_rows(std::uint64_t rows);

  Dataset commit();
  /// Instead of commit(): every row taken, once and in order. Nothing is published, and the blocks
  /// are evicted as those of a dataset are, until the scan ends.
  Scan take_back() &&;

 private:
  friend struct detail::Internals;

  explicit DatasetWriter(std::unique_ptr<detail::DatasetWrite> write);
  void check_partition();
  [[noreturn]] void fail_to_fit();

  std::unique_ptr<detail::DatasetWrite> write_;
  BlockWriter* writer_ = nullptr;  // in *write_, for the partition being written
  std::uint64_t rows_until_check_ = 0;
};

template <std::ranges::input_range Range>
void Dataset::append(Range&& records, const Control& control) const {
  using Record = std::ranges::range_value_t<Range>;
  DatasetWriter output = appender(schema_of<Record>(), control);
  if constexpr (std::ranges::sized_range<Range>) {
    output.expect_rows(static_cast<std::uint64_t>(std::ranges::size(records)));
  }
  for (const Record& record : records) {
    output.append(record);
  }
  output.commit();
}

}  // namespace colstash
