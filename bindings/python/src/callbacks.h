// Python functions as the callbacks of colstash. Making one needs the GIL; using it does not.
#pragma once

#include <functional>
#include <string_view>

#include "colstash/control.h"
#include "colstash/job.h"
#include "colstash/writer.h"
#include "interpreter.h"

namespace colstash::python {

/// Lets Ctrl-C stop a call, and tells `report` how far it has got, unless that is None.
Control interruptible(nb::handle report);

/// `compute(partition)` returns None for no rows. Otherwise it returns a schema capsule, and a
/// function that returns an array capsule each time, and then None.
ComputeFunction partition_function(nb::handle compute);
/// The same for a whole stage, as partition 0. `compute` must not return None.
std::function<void(StageOutput&)> stage_function(nb::handle compute);

/// Passes the text to `warn`, as bytes.
std::function<void(std::string_view)> warning_function(nb::handle warn);

}  // namespace colstash::python
