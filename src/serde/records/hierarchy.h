// Finding the subclasses of the hierarchies that a description marks.
#pragma once

#include <string_view>

#include "colstash/records/subclasses.h"
#include "colstash/schema.h"

namespace colstash::detail {

/// The hierarchy that hierarchy_field() marked `field` with, or null. A mark is the only metadata
/// that a description has.
const Hierarchy* marked_hierarchy(const Field& field);

/// Null if no subclass with that stored name has been added.
const Subclass* find_subclass(const Hierarchy& hierarchy, std::string_view name);

/// The description of a subclass, as an alternative of its hierarchy's union.
Field subclass_field(const Subclass& subclass);

}  // namespace colstash::detail
