// Sum, mean, min and max over the blocks of a dataset.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "colstash/block.h"
#include "serde/encodings/numbers.h"

namespace colstash::detail {

class CategoryOrder;
class ChunkCursor;
struct ColumnSummary;
struct NamedColumn;
enum class Dictionaries : std::uint8_t;

class Aggregate {
 public:
  enum class Kind { sum, min, max, mean };

  /// Throws if records of `schema` have no such column, or one of a type that does not suit.
  Aggregate(Kind kind, const Schema& schema, const std::string& column, Filter filter);

  /// The same for one block, whose columns may be those of the types that its records have.
  Aggregate(Kind kind, const Block& block, const std::string& column, Filter filter);

  /// From now on, adds only the first so many rows of a block that pass the filter.
  void set_limit(std::uint64_t rows) { limit_ = rows; }
  /// If this throws, the aggregate is as it was.
  void add(const Block& block) { add(block, filter_); }
  /// The same for a block whose types may be narrower than the schema that it was made with.
  void add_widening(const Block& block);
  /// Adds what a copy of the empty aggregate has gathered, say on another thread.
  void merge(const Aggregate& other);
  Scalar result() const;

 private:
  Aggregate(const Field& stored, Kind kind, std::string column, Filter filter);

  bool adds() const { return kind_ == Kind::sum || kind_ == Kind::mean; }
  void check_type() const;
  bool is_alike(const Field& stored) const;
  Dictionaries dictionaries() const;
  void add(const Block& block, const Filter& filter);
  void add_converted(const Block& block, Filter filter);
  void add_chunk(ChunkCursor& cursor, const NamedColumn& column,
                 std::shared_ptr<const CategoryOrder>& order);
  bool add_from_summary(const ColumnSummary& summary);
  void add_tile(const Column& tile, Buffer& packed);
  void add_key_range(const KeyRange& range);
  void add_string(std::string_view value);
  void add_categories(const Column& tile, std::shared_ptr<const CategoryOrder>& order);
  void add_category(const std::shared_ptr<const CategoryOrder>& order, std::uint32_t rank);
  bool is_better(std::uint32_t rank, std::uint32_t best) const {
    return kind_ == Kind::min ? rank < best : rank > best;
  }
  Scalar category(const CategoryOrder& order, std::uint32_t rank) const;
  Scalar sum() const;

  Kind kind_;
  std::string name_;  // for messages
  std::string column_;
  Filter filter_;
  std::optional<std::uint64_t> limit_;
  Field field_;               // of the values, with any dictionary removed
  Field converted_;           // what a narrower column is read as
  bool by_category_;          // a min or max of ordered categories
  std::uint64_t values_ = 0;  // their number if it adds; else nonzero once one has been seen
  NumberSum sum_;
  Int256 best_key_;
  std::string best_string_;
  std::shared_ptr<const CategoryOrder> order_;  // one that has the best category
  std::uint32_t best_rank_ = 0;
};

}  // namespace colstash::detail
