// Lets rows that have different dictionaries be mixed as if they had none.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "colstash/column.h"

namespace colstash::detail {

/// Sets aside the dictionaries of some batches, and puts in place of each index a code that says
/// which entry of which it was. For one thread at a time.
class EntryCodes {
 public:
  /// `schema` must outlive it.
  explicit EntryCodes(const Schema& schema);
  EntryCodes(const EntryCodes&) = delete;
  EntryCodes& operator=(const EntryCodes&) = delete;
  ~EntryCodes();

  /// The schema, with uint32 for each dictionary.
  const Schema& coded_schema() const { return coded_schema_; }
  /// Of the dictionaries that it keeps.
  std::uint64_t bytes() const;

  /// Gives a column of coded_schema(), with the buffers of `batch`.
  Column strip(Column batch);
  /// Moves rows that were stripped into `out`, a column of the schema. Nothing may be stripped
  /// afterwards. They all get one dictionary if the indices can count its entries, and otherwise
  /// just the entries that these rows use. Throws ErrorCode::limit_exceeded if those are too many,
  /// and ErrorCode::type_mismatch if ordered categories have no order in common.
  void restore(Column coded, Column& out);

 private:
  class Pool;

  void replace_dictionaries(const Field& declared, Field& coded);
  template <class Convert>
  void move_rows(Column& from, Column& to, std::size_t& pool, const Convert& convert);

  Schema coded_schema_;
  std::vector<std::unique_ptr<Pool>> pools_;  // for each dictionary of the schema, depth first
};

}  // namespace colstash::detail
