// Building the fields that describe C++ types, and holding them against stored ones.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#include "colstash/export.h"
#include "colstash/filter.h"
#include "colstash/scan.h"
#include "colstash/schema.h"

namespace colstash::detail {

struct Staging;

// A codec's describe() returns a *description*: a field in which each class hierarchy is a marked
// union that has no subclasses yet. The last five functions here turn descriptions into schemas.

COLSTASH_API Field plain_field(Type type);
COLSTASH_API Field time_field(Type type, TimeUnit unit, std::string_view time_zone = {});
/// A list, or with a `size` a fixed_list.
COLSTASH_API Field list_field(Field element);
COLSTASH_API Field list_field(Field element, std::size_t size);
COLSTASH_API Field map_field(Field key, Field value);
/// `names` are separated by commas. If it is empty, the fields are named _1, _2 and so on.
COLSTASH_API Field record_field(std::string_view record_name, std::string_view names,
                                std::vector<Field> fields);
/// `field` made nullable; if `wrapped`, by putting it in a record that is.
COLSTASH_API Field nullable_field(Field field, bool wrapped);

struct VariantAlternative {
  std::string name;
  Field (*describe)();
  /// Alternatives of one name are told apart by their order, but only if this is the same.
  const std::type_info* kind;
};

/// Throws ErrorCode::invalid_argument if two kinds of alternative have one name.
COLSTASH_API Field union_field(std::span<const VariantAlternative> alternatives);

/// Such as "int32" or "list<Person>". A record's fields are left out, so that they may change.
COLSTASH_API std::string name_by_type(const Field& field);
/// As written in C++, whichever compiler built the program.
COLSTASH_API std::string qualified_name(const std::type_info& type);
COLSTASH_API std::string unqualified_name(const std::type_info& type);

COLSTASH_API Schema finish_schema(Field description);
COLSTASH_API ScanOptions record_scan_options(Field description, const Schema& stored,
                                             const Filter& filter);
/// If the column is a union and `description` is not, reads a union of that one `alternative`.
COLSTASH_API ScanOptions column_scan_options(Field description, std::string_view alternative,
                                             const Schema& stored, std::string_view name,
                                             const Filter& filter);
/// These throw ErrorCode::type_mismatch unless the columns are laid out as the description says.
COLSTASH_API void check_readable(Field description, const Field& columns);
COLSTASH_API void check_writable(Field description, const Staging& staging);

}  // namespace colstash::detail
