// Python functions as the callbacks of colstash. Making one needs the GIL; using it does not.
#pragma once

#include <functional>
#include <string_view>

#include "blockstore/batches/dataset_batches.h"
#include "colstash/control.h"
#include "colstash/job.h"
#include "colstash/writer.h"
#include "interpreter.h"

namespace colstash::python {

/// Lets Ctrl-C stop a call, and tells `report` how far it has got, unless that is None.
Control interruptible(nb::handle report);

/// Appends an iterator of pieces, which `_writing.py` describes, to the writer that `open` gives
/// for the first one's schema. Call it without the GIL.
void write_pieces(const SharedObject& pieces, const std::function<DatasetWriter&(Schema)>& open);
/// `compute(partition)` returns such an iterator.
ComputeFunction partition_function(nb::handle compute);
/// `compute()` returns such an iterator.
std::function<void(StageOutput&)> stage_function(nb::handle compute);

/// `masks` is an iterator of capsules, each of an array of booleans with no nulls.
detail::HostFilter mask_function(nb::handle masks);

/// Passes the text to `warn`, as bytes.
std::function<void(std::string_view)> warning_function(nb::handle warn);

}  // namespace colstash::python
