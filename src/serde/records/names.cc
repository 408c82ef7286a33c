// The names of C++ types, for storing and for messages.
#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "colstash/error.h"
#include "colstash/records/fields.h"

namespace colstash::detail {
namespace {

std::string names_of_children(const Field& field) {
  std::string names;
  for (const Field& child : field.children) {
    names += names.empty() ? "" : ", ";
    names += field.type == Type::dense_union ? child.name : name_by_type(child);
  }
  return names;
}

std::string name_when_not_null(const Field& field) {
  if (!field.record_name.empty()) {
    return field.record_name;
  }
  switch (field.type) {
    case Type::list:
      return message("list<", names_of_children(field), ">");
    case Type::fixed_list:
      return message("array<", names_of_children(field), ", ", field.size, ">");
    case Type::map:
      return message("map<", names_of_children(field.children[0]), ">");
    case Type::record:
      return message("tuple<", names_of_children(field), ">");
    case Type::dense_union:
      return message("variant<", names_of_children(field), ">");
    default:
      return type_text({.type = field.type, .unit = field.unit, .time_zone = field.time_zone});
  }
}

}  // namespace

std::string name_by_type(const Field& field) {
  return name_when_not_null(field) + (field.nullable && field.type != Type::null ? "?" : "");
}

std::string qualified_name(const std::type_info& type) {
  int status = 0;
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, &status), &std::free);
  if (status == -1) {
    throw std::bad_alloc();
  }
  return name ? name.get() : type.name();
}

std::string unqualified_name(const std::type_info& type) {
  const std::string name = qualified_name(type);
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    depth += static_cast<int>(name[i] == '<') - static_cast<int>(name[i] == '>');
    start = depth == 0 && name[i] == ':' ? i + 1 : start;
  }
  return name.substr(start);
}

}  // namespace colstash::detail
