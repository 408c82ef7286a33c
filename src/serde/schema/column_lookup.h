// What the name of a column means in a filter, an aggregate or a projection. It is the column of
// that name if there is one, and otherwise a path through records, such as "address.city".
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "serde/schema/field_lookup.h"

namespace colstash::detail {

/// A column, then a field of its records, and so on. It borrows the name that it was split from.
using NamePath = std::vector<std::string_view>;

/// A name that means this path in any schema, whatever dots it has: a zero byte before each step.
std::string exact_name(const NamePath& path);
NamePath exact_path(std::string_view exact_name);
/// Any name as it is shown, in messages and in the schemas of scans.
std::string dotted_name(std::string_view name);

class ColumnLookup {
 public:
  /// Looks in the table_schema(). `schema` must outlive it.
  explicit ColumnLookup(const Schema& schema)
      : wrapped_(is_table(schema) ? nullptr : std::make_unique<Schema>(table_schema(schema))),
        table_(wrapped_ ? *wrapped_ : schema) {}

  const Field& table() const { return table_; }
  /// A column by its own name, as FieldLookup::find().
  std::optional<std::size_t> find(std::string_view column);
  /// Never empty. It need not lead anywhere.
  NamePath path(std::string_view name);
  /// Which child each step of the path is. Throws, naming the step that is wrong.
  std::vector<std::size_t> positions(std::string_view name);

  /// Whether the path leads to a field that a wider table could have, and this one has not.
  bool lacks(std::string_view name);
  /// Whether a column has the name, and it could also be a path from another.
  bool is_ambiguous(std::string_view name);

 private:
  std::unique_ptr<const Schema> wrapped_;
  const Field& table_;
  std::size_t searches_ = 0;
  std::optional<FieldLookup> index_;  // once there have been many
};

}  // namespace colstash::detail
