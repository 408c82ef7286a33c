// Which bytes of a chunk a plan reads.
#pragma once

#include <vector>

#include "serde/format/outline.h"
#include "serde/read/read_plan.h"

namespace colstash::detail {

/// Whether a node need not be loaded, because its outline says all that it does.
bool is_only_header(const Outline& outline, const Field& stored);

/// In ascending order. `root` must have a part.
std::vector<Part> needed_parts(const ReadPlan& plan, const Outline& root);

/// The nulls and bounds of the node that a NamedColumn's plan leads to, if the chunk has them.
/// Under a record that has nulls, the bounds may be too wide, and the nulls too few but not 0.
std::optional<ColumnSummary> summary_of(const ReadPlan& plan, const Outline& root);
/// The same, or nothing under such a record.
std::optional<ColumnSummary> exact_summary_of(const ReadPlan& plan, const Outline& root);

}  // namespace colstash::detail
