// Reading columns, lazily, a batch at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "colstash/column.h"
#include "colstash/export.h"
#include "colstash/filter.h"
#include "colstash/schema.h"

namespace colstash {

namespace detail {
class BatchSource;
}

struct ScanOptions {
  /// The columns to decode, in this order. Unset means all; an empty list yields only row counts.
  /// A name that no column has is read as a path through records, such as "address.city".
  std::optional<std::vector<std::string>> columns{};
  /// May test columns that are not decoded.
  Filter filter{};
  /// The most rows in a batch. 0 means a cache-sized tile, or a whole chunk when going to Arrow.
  std::size_t batch_rows = 0;
  /// Read the records as this type, matching fields and alternatives by name. Unset means the
  /// table_schema() of what is stored. Strings may be read as an unordered dictionary of strings.
  std::optional<Schema> as{};
  /// Lets `as` be wider than what is stored, as a dataset's schema may be wider than that of one of
  /// its blocks: what the block lacks is null, and numbers and times are converted. A value that
  /// would change throws ErrorCode::type_mismatch.
  bool widen = false;
  /// Gives the top-level text columns that have few distinct values as dictionaries with int32
  /// indices, and does not expand them. Which they are depends on the data alone, never on the
  /// other options. Each chunk has its own entries, which are distinct; not all need be in use.
  bool dictionaries = false;
  /// The most rows to yield, of those that pass the filter. While a dataset's schema is not known,
  /// only the partitions that they need are computed, and the scan has the types of those.
  std::optional<std::uint64_t> limit{};
};

struct ScanStats {
  std::uint64_t chunks_read = 0;
  std::uint64_t chunks_skipped = 0;  ///< Ruled out by their bounds, and never touched.
  std::uint64_t rows = 0;            ///< Yielded so far.
};

/// One pass over some rows, for one thread at a time. It pins what it reads.
class COLSTASH_API Scan {
 public:
  class Iterator {
   public:
    using value_type = Column;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(Scan& scan) : scan_(&scan), batch_(scan.resume()) {}

    const Column& operator*() const { return *batch_; }
    Iterator& operator++() {
      batch_ = scan_->advance();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return batch_ == nullptr; }

   private:
    Scan* scan_ = nullptr;
    const Column* batch_ = nullptr;
  };

  Scan(Scan&& other) noexcept;
  Scan& operator=(Scan&& other) noexcept;
  ~Scan();

  /// The type of every batch.
  const Schema& schema() const;
  /// The next batch, which is never empty and lasts until the next call; or null at the end. Once
  /// it has thrown, it throws the same again: a scan is never silently short.
  const Column* next();
  ScanStats stats() const;

  /// Resumes at the batch where an earlier iterator stopped, unless next() was called since.
  Iterator begin() { return Iterator(*this); }
  static std::default_sentinel_t end() { return {}; }

 private:
  class COLSTASH_HIDDEN State;
  friend struct detail::Internals;

  explicit Scan(std::unique_ptr<detail::BatchSource> source);
  const Column* resume();
  const Column* advance();

  std::unique_ptr<State> state_;
};

}  // namespace colstash
