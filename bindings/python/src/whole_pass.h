// A pass that is read to its end in one call. A stream would have pyarrow import its schema every
// time, which takes longer than finding a few rows does.
#pragma once

#include "colstash/scan.h"
#include "interpreter.h"
#include "scan_pass.h"

namespace colstash::python {

/// The schema of an earlier pass, which Python has imported.
struct SchemaKey {
  Schema schema;
};

/// Returns a tuple. First come a capsule of the schema, or None if that is `known`; and a key for a
/// new one, or None if it must be imported every time. Then comes a list with a capsule of each
/// batch and the address of its struct. Needs the GIL.
nb::tuple read_whole_pass(Scan scan, const Tally& tally, const SchemaKey* known);

}  // namespace colstash::python
