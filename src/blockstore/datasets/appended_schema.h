// The schema that a dataset needs if it is to hold more rows.
#pragma once

#include "blockstore/index/dataset_types.h"
#include "blockstore/read/dataset_read.h"

namespace colstash::detail {

/// The rows on one side of an append.
struct AppendSide {
  const DatasetRead& read;
  const Schema& schema;
  ValuedColumns& valued;  ///< What is known so far. It gains whatever has to be found out.
};

/// By the rules of docs/widening.md. It reads only footers, and only if the sides disagree on the
/// type of a column. Throws ErrorCode::type_mismatch if no type holds both.
Schema appended_schema(const AppendSide& old, const AppendSide& added);

/// Whether the types alone show that `wide`, which was widened from `narrow`, holds all its values.
bool surely_holds(const Schema& wide, const Schema& narrow);

}  // namespace colstash::detail
