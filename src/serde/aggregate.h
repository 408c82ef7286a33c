// Sum, min and max over the blocks of a dataset.
#pragma once

#include <cstdint>
#include <string>

#include "colstash/block.h"
#include "serde/encodings/numbers.h"

namespace colstash::detail {

class ChunkCursor;
struct ColumnSummary;
struct NamedColumn;

class Aggregate {
 public:
  enum class Kind { sum, min, max };

  /// Throws if records of `schema` have no such column, or one of a type that does not suit.
  Aggregate(Kind kind, const Schema& schema, std::string column, Filter filter);

  /// The same for one block, whose columns may be those of the one type that its records have.
  Aggregate(Kind kind, const Block& block, std::string column, Filter filter);

  /// If this throws, the aggregate is as it was.
  void add(const Block& block);
  /// Adds what a copy of the empty aggregate has gathered, say on another thread.
  void merge(const Aggregate& other);
  Scalar result() const;

 private:
  void check_type() const;
  void add_chunk(ChunkCursor& cursor, const NamedColumn& column);
  bool add_from_summary(const ColumnSummary& summary);
  void add_tile(const Column& tile, Buffer& packed);
  void add_key_range(const KeyRange& range);
  void add_string(std::string_view value);

  Kind kind_;
  std::string column_;
  Filter filter_;
  Field field_;               // of the values, with any dictionary removed
  std::uint64_t values_ = 0;  // nonzero once a value has been seen
  NumberSum sum_;
  Int256 best_key_;
  std::string best_string_;
};

}  // namespace colstash::detail
