// A field that records of mixed types all have, as aggregates see it.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "serde/read/read_plan.h"

namespace colstash::detail {

/// Reads a union of records as a union of one field of each.
class CommonField {
 public:
  /// The arguments are those of plan_column(). With no `live` alternative, all of them count.
  CommonField(const Schema& stored, const std::vector<std::size_t>& live, std::string_view name,
              Dictionaries dictionaries);
  CommonField(const CommonField&) = delete;
  CommonField& operator=(const CommonField&) = delete;

  /// False unless the records are of mixed types, and each that is not null has the field.
  bool exists() const { return !fields_.empty(); }
  /// As it is stored in each of those types.
  const std::vector<const Field*>& fields() const { return fields_; }
  /// Its field is the first of them. It borrows this object.
  const NamedColumn& column() const { return column_; }

 private:
  std::vector<const Field*> fields_;
  Field wanted_{.type = Type::dense_union};
  NamedColumn column_;
};

}  // namespace colstash::detail
