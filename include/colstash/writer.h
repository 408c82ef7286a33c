// Pushing records or Arrow batches into a store.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <ranges>
#include <utility>

#include "colstash/arrow.h"
#include "colstash/block_writer.h"
#include "colstash/detail/record_conversion.h"
#include "colstash/detail/record_group.h"
#include "colstash/detail/stager.h"
#include "colstash/export.h"
#include "colstash/records.h"
#include "colstash/scan.h"
#include "colstash/schema.h"

namespace colstash {
namespace detail {

class BlockWrite;

}  // namespace detail

/// The numbers are permanent: the C API uses them.
enum class PutStatus {
  stored = 0,
  already_stored = 1,  ///< An earlier put's block is there, and was kept.
  did_not_fit = 2,     ///< Only at Level::memory_only.
};

/// Writes one block, which nobody sees until commit(). For one thread at a time. Destroying it
/// before then publishes nothing and frees everything.
class COLSTASH_API Writer {
 public:
  Writer(Writer&& other) noexcept;
  Writer& operator=(Writer&& other) noexcept;
  ~Writer();

  /// Takes one record. Returns false, without taking it, if a memory_only block does not fit.
  template <class T>
  bool append(const T& record) {
    return block_writer().append(record);
  }
  /// Takes the rows of a batch of the writer's schema, which stays the caller's, and returns how
  /// many. That is all of them unless a memory_only block does not fit. If it throws after taking
  /// some, so does commit().
  std::uint64_t append_arrow(const ArrowArray& batch);

  /// Says how many rows there will be in all. It is only a hint: with it, a memory_only block that
  /// cannot fit is refused before others are dropped for it.
  void expect_rows(std::uint64_t rows);

  /// Publishes the block, unless it did not fit or another is already there. If an earlier put's
  /// block goes before this call, this copy is stored, or fails to fit, like any other.
  PutStatus commit();
  /// Instead of commit(), or after one that did not fit: every row taken, once and in order.
  Scan take_back() &&;

  /// Whether the block has turned out not to fit.
  bool full() const;
  /// Rows taken so far.
  std::uint64_t rows() const;
  /// What does the encoding. Throws ErrorCode::invalid_argument after commit() or take_back().
  BlockWriter& block_writer();

 private:
  friend class Store;

  explicit Writer(std::unique_ptr<detail::BlockWrite> write);

  std::unique_ptr<detail::BlockWrite> write_;
};

/// Where a compute function puts its partition. It calls one of these methods, once; the block is
/// committed when it returns.
class COLSTASH_API PartitionOutput {
 public:
  /// Every record of an input range, converted to T if that is given. A conversion that might lose
  /// something does not compile.
  template <class T = void, std::ranges::input_range Range>
  void write(Range&& records) {
    using Record = detail::RecordOf<T, Range>;
    BlockWriter& writer = open(schema_of<Record>());
    try {
      if constexpr (detail::MakesFlatRecords<Range, Record>) {
        auto position = std::ranges::begin(records);
        detail::RecordGroup<Record>().feed(writer, position, std::ranges::end(records));
      } else {
        // In two steps, so that a Record which is a view has something to look at.
        for (const std::ranges::range_value_t<Range>& record : records) {
          if (!writer.append<Record>(record)) {
            return;
          }
        }
      }
    } catch (...) {
      detail::Stager(writer).spoil();
      throw;
    }
  }
  /// Every batch of a stream, which is released whatever happens.
  void write_arrow(ArrowArrayStream* stream);
  /// A writer to append to. It takes every row or throws: what does not fit goes to disk.
  virtual BlockWriter& open(Schema schema) = 0;
  /// After open(), for a table: a writer, in place of the last, for rows that need a wider schema.
  /// The earlier ones are converted at the end, as by ScanOptions::widen.
  virtual BlockWriter& widen(Schema schema) = 0;
  /// For a partition that has no rows, and so no schema of its own to offer.
  virtual void write_nothing() = 0;

 protected:
  ~PartitionOutput() = default;
};

/// Computes a partition. It may run on several threads at once, for different partitions, and
/// again for one that was lost; it must then give the same records. It may read other datasets.
using ComputeFunction = std::function<void(std::size_t partition, PartitionOutput& output)>;

}  // namespace colstash
