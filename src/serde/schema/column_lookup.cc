#include "serde/schema/column_lookup.h"

#include <algorithm>
#include <span>

#include "colstash/error.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

bool is_exact(std::string_view name) {
  return name.starts_with('\0');
}

NamePath split(std::string_view text, char separator) {
  NamePath path;
  for (std::size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    path.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  path.push_back(text);
  return path;
}

std::optional<std::size_t> find_child(const Field& parent, std::string_view name) {
  if (std::ranges::find(parent.children, name, &Field::name) == parent.children.end()) {
    return std::nullopt;
  }
  return find_column(parent, name);  // which refuses a repeated name
}

}  // namespace

std::string exact_name(const NamePath& path) {
  std::string name;
  for (const std::string_view step : path) {
    name += '\0';
    name += step;
  }
  return name;
}

NamePath exact_path(std::string_view exact_name) {
  return split(exact_name.substr(1), '\0');
}

std::string dotted_name(std::string_view name) {
  if (!is_exact(name)) {
    return std::string(name);
  }
  std::string dotted(name.substr(1));
  std::ranges::replace(dotted, '\0', '.');
  return dotted;
}

std::optional<std::size_t> ColumnLookup::find(std::string_view column) {
  constexpr std::size_t kSearchesPerIndex = 16;  // about what it costs to build one
  if (++searches_ == kSearchesPerIndex) {
    index_.emplace(table_);
  }
  return index_ ? index_->find(column) : find_child(table_, column);
}

NamePath ColumnLookup::path(std::string_view name) {
  if (is_exact(name)) {
    return exact_path(name);
  }
  const std::size_t dot = name.find('.');
  if (dot == std::string_view::npos || find(name) || !find(name.substr(0, dot))) {
    return {name};
  }
  return split(name, '.');
}

std::vector<std::size_t> ColumnLookup::positions(std::string_view name) {
  const NamePath steps = path(name);
  const std::optional<std::size_t> column = find(steps[0]);
  std::vector<std::size_t> found{column ? *column : find_column(table_, steps[0])};
  const Field* field = &table_.children[found[0]];
  for (const std::string_view step : std::span(steps).subspan(1)) {
    const bool is_record = field->type == Type::record;
    const std::optional<std::size_t> child = is_record ? find_child(*field, step) : std::nullopt;
    if (!child) {
      fail(ErrorCode::not_found, "no column is named '", dotted_name(name), "': '", field->name,
           "' holds ", brief_type_text(*field),
           is_record ? message(", which has no field '", step, "'") : ", which is not a record");
    }
    found.push_back(*child);
    field = &field->children[*child];
  }
  return found;
}

bool ColumnLookup::lacks(std::string_view name) {
  const Field* field = &table_;
  for (const std::string_view step : path(name)) {
    if (field->type != Type::record) {
      return field->type == Type::null;
    }
    const std::optional<std::size_t> child =
        field == &table_ ? find(step) : find_child(*field, step);
    if (!child) {  // Plain values do not widen into a table, unless they have no type.
      return field != &table_ || !wrapped_ || table_.children[0].type == Type::null;
    }
    field = &field->children[*child];
  }
  return false;
}

bool ColumnLookup::is_ambiguous(std::string_view name) {
  const std::size_t dot = name.find('.');
  return dot != std::string_view::npos && find(name) && find(name.substr(0, dot));
}

}  // namespace colstash::detail
