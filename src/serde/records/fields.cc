#include "colstash/records/fields.h"

#include <cstdint>
#include <limits>
#include <utility>

#include "colstash/error.h"

namespace colstash::detail {
namespace {

Field named(Field field, std::string name) {
  field.name = std::move(name);
  return field;
}

Field parent_field(Type type, Field child) {
  Field field{.type = type};
  field.children.push_back(std::move(child));
  return field;
}

// Removes the first name, and its comma, from `names`.
std::string take_name(std::string_view& names) {
  const std::size_t comma = names.find(',');
  std::string name(names.substr(0, comma));
  std::erase(name, ' ');
  names.remove_prefix(comma == std::string_view::npos ? names.size() : comma + 1);
  return name;
}

}  // namespace

Field plain_field(Type type) {
  return {.type = type, .nullable = type == Type::null};
}

Field time_field(Type type, TimeUnit unit, std::string_view time_zone) {
  return {.type = type, .unit = unit, .time_zone = std::string(time_zone)};
}

Field list_field(Field element) {
  return parent_field(Type::list, named(std::move(element), "item"));
}

Field list_field(Field element, std::size_t size) {
  if (size > static_cast<std::size_t>(std::numeric_limits<std::int32_t>::max())) {
    fail(ErrorCode::limit_exceeded, "an array of ", size, " elements is too long to store");
  }
  Field field = list_field(std::move(element));
  field.type = Type::fixed_list;
  field.size = static_cast<std::int32_t>(size);
  return field;
}

Field map_field(Field key, Field value) {
  // The keys of an Arrow map are never null.
  const Type type = key.nullable ? Type::list : Type::map;
  Field entries = record_field({}, "key,value", {std::move(key), std::move(value)});
  return parent_field(type, named(std::move(entries), "entries"));
}

Field record_field(std::string_view record_name, std::string_view names,
                   std::vector<Field> fields) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    fields[i].name = names.empty() ? message("_", i + 1) : take_name(names);
  }
  return {
      .type = Type::record, .children = std::move(fields), .record_name = std::string(record_name)};
}

Field nullable_field(Field field, bool wrapped) {
  if (wrapped) {
    field = parent_field(Type::record, named(std::move(field), "value"));
  }
  field.nullable = true;
  return field;
}

Field union_field(std::span<const VariantAlternative> alternatives) {
  Field field{.type = Type::dense_union};
  for (std::size_t i = 0; i < alternatives.size(); ++i) {
    const VariantAlternative& alternative = alternatives[i];
    std::size_t ordinal = 1;
    for (const VariantAlternative& earlier : alternatives.first(i)) {
      if (earlier.name != alternative.name) {
        continue;
      }
      if (*earlier.kind != *alternative.kind) {
        fail(ErrorCode::invalid_argument, "the alternatives ", qualified_name(*earlier.kind),
             " and ", qualified_name(*alternative.kind), " are both stored as '", alternative.name,
             "'; name one with COLSTASH_RECORD_AS, or wrap it in a record");
      }
      ++ordinal;
    }
    field.children.push_back(
        named(alternative.describe(),
              ordinal == 1 ? alternative.name : message(alternative.name, "#", ordinal)));
  }
  return field;
}

}  // namespace colstash::detail
