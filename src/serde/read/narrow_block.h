// Reading a block whose dataset has columns that it lacks, or has no value in.
#pragma once

#include <vector>

#include "colstash/block.h"
#include "serde/format/footer.h"

namespace colstash::detail {

/// Flags the columns of the block's table_schema() that are null in every row.
std::vector<bool> blank_columns(const Footer& footer, const Schema& schema);

/// Some rows of a block.
struct FilteredBlock {
  Block block;
  Filter filter;
};

/// The rows that pass `filter`, if the fields that the block lacks are null. What is left of the
/// filter names none of those, nor a blank column, whose type may not suit the condition.
FilteredBlock narrow_filter(const Block& block, const Filter& filter);
/// Checks a scan's tests of the fields that only a wider `as` has, and returns its filter without.
Filter stored_conditions(const Schema& stored, const ScanOptions& options);

/// Whether the filter has a name that is both a column of `wide` and a path through its records. A
/// block that lacks the column would take it for the path.
bool is_ambiguous(const Filter& filter, const Schema& wide);
/// The filter, with names for the columns of `wide` that no block can take for paths.
Filter without_ambiguity(const Filter& filter, const Schema& wide);

/// Throws ErrorCode::type_mismatch if reading the block as `wide` would leave out a field.
void check_keeps_fields(const Block& block, const Schema& wide);
/// The same, and also if the block has a value that `wide` cannot hold.
void check_widens(const Block& block, const Schema& wide);

}  // namespace colstash::detail
