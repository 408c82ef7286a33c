// The parts of the extension module. The package's Python classes are built on them.
#pragma once

#include <string>

#include "colstash/stats.h"
#include "interpreter.h"

namespace colstash::python {

void bind_common_schema(nb::module_& module);
void bind_dataset(nb::module_& module);
void bind_job(nb::module_& module);
void bind_scale(nb::module_& module);
void bind_scan_pass(nb::module_& module);
void bind_whole_pass(nb::module_& module);
void bind_schema_loan(nb::module_& module);
void bind_store(nb::module_& module);

nb::dict to_dict(const Usage& usage);

/// Paths cross as bytes, since they need not be UTF-8.
inline std::string to_path(const nb::bytes& path) {
  return {path.c_str(), path.size()};
}

}  // namespace colstash::python
