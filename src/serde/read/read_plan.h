// Matches the type that a reader wants with the type that was stored, before anything is decoded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "colstash/schema.h"
#include "serde/schema/column_lookup.h"

namespace colstash::detail {

/// How to make a Column of `wanted` from a node of `stored`. Both fields must outlive it.
struct ReadPlan {
  enum class Step : std::uint8_t {
    decode,            ///< The layouts agree. There is a child for each child of `wanted`.
    convert,           ///< As decode, to a wider type of number, time or dictionary index.
    absent,            ///< Nothing is stored: every row is null.
    look_up,           ///< A dictionary read as its values. The one child reads the entries.
    as_dictionary,     ///< Strings read as a dictionary. It has no child.
    into_record,       ///< Each child reads this same node, as a field of `wanted`.
    into_alternative,  ///< The one child reads this same node, as alternative `index` of `wanted`.
    only_child,        ///< The one child reads the child node that has all of the rows. They are
                       ///< null where this node's are.
  };

  Step step = Step::decode;
  const Field* stored = nullptr;
  const Field* wanted = nullptr;
  /// Which child of the parent's node this reads, under decode and only_child.
  std::size_t source = 0;
  std::size_t index = 0;
  std::vector<ReadPlan> children{};
};

/// The plan that reads a field as itself.
ReadPlan plan_as_stored(const Field& stored);

/// The plan for a block's records. `live` lists the alternatives that have rows, if `stored` is a
/// union. Throws ErrorCode::type_mismatch or not_found, naming the field and both types.
/// For ScanOptions::widen, `blank` is the block's blank_columns().
ReadPlan plan_records(const Schema& stored, const std::vector<std::size_t>& live,
                      const Schema& wanted, const std::vector<bool>* blank = nullptr);

/// A column as filters and aggregates see it.
struct NamedColumn {
  const Field* field = nullptr;
  /// Reads it from a chunk's root.
  ReadPlan plan;
};

/// Whether a dictionary column is read as its indices and entries, or as the values themselves.
enum class Dictionaries : std::uint8_t { kept, looked_up };

/// Finds a column of a table, or a field of its records.
NamedColumn plan_column(ColumnLookup& table, std::string_view name, Dictionaries dictionaries);
/// The same in the table_schema(), or in the one alternative that has rows.
NamedColumn plan_column(const Schema& stored, const std::vector<std::size_t>& live,
                        std::string_view name, Dictionaries dictionaries);

}  // namespace colstash::detail
