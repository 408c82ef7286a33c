// The subclasses that have been added to each class hierarchy.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <typeinfo>

#include "colstash/column.h"
#include "colstash/export.h"
#include "colstash/schema.h"

namespace colstash::detail {

/// Rebuilds the objects of one subclass.
class SubclassReader {
 public:
  virtual ~SubclassReader() = default;

  virtual void bind(const Column& column) = 0;
  /// A new object, which the caller owns, as a pointer to the hierarchy's base.
  virtual void* make(std::size_t row) = 0;
};

struct Subclass {
  const std::type_info* type;
  std::string name;
  Field (*describe)();
  /// `object` points at the whole object, not at its base.
  void (*write)(Column& column, const void* object);
  std::unique_ptr<SubclassReader> (*reader)();
};

/// The subclasses of one base. It only grows, lasts as long as the process, and may be used from
/// any thread. What a block means never depends on it: subclasses are stored by name.
class Hierarchy;

COLSTASH_API Hierarchy& hierarchy_of(const std::type_info& base);

/// Adding a class again does nothing. Throws ErrorCode::already_exists if another has its name.
COLSTASH_API void add_subclass(Hierarchy& hierarchy, Subclass subclass);

/// The description of a pointer into the hierarchy: a union whose first alternative is null.
COLSTASH_API Field hierarchy_field(const Hierarchy& hierarchy);

/// Adds `object`, which is whole and of class `type`, to a union. Throws ErrorCode::type_mismatch
/// if that class was never added.
COLSTASH_API void write_subclass(const Hierarchy& hierarchy, Column& column,
                                 const std::type_info& type, const void* object);

/// The reader of the subclass with this stored name, which must have been added.
COLSTASH_API std::unique_ptr<SubclassReader> subclass_reader(const Hierarchy& hierarchy,
                                                             const std::string& name);

}  // namespace colstash::detail
