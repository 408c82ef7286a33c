#include "module.h"

#include <string_view>

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "colstash/error.h"
#include "colstash/filter.h"
#include "colstash/limits.h"
#include "colstash/memory.h"
#include "colstash/version.h"

namespace colstash::python {
namespace {

void raise(const Error& cause) {
  const nb::object error = nb::module_::import_("colstash._errors")
                               .attr("from_code")(static_cast<int>(cause.code()),
                                                  nb::bytes(cause.what()), cause.error_number());
  PyErr_SetObject(error.type().ptr(), error.ptr());
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const PythonException& error) {
    error.restore();
  } catch (const Error& error) {
    raise(error);
  }
}

}  // namespace
}  // namespace colstash::python

NB_MODULE(_native, module) {
  using namespace colstash::python;  // NOLINT(google-build-using-namespace)
  // Daemon threads and other libraries may rightly hold our objects at exit.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("VERSION") = COLSTASH_VERSION;
  module.def("parse_size", colstash::parse_size);
  module.def("format_size", colstash::format_size);
  module.attr("MOST_TESTS") = colstash::limits::kConditionTests;
  module.def("check_op", [](std::string_view text) { colstash::parse_op(text); });
  bind_common_schema(module);
  bind_scale(module);
  bind_scan_pass(module);
  bind_whole_pass(module);
  bind_schema_loan(module);
  bind_dataset(module);
  bind_job(module);
  bind_store(module);
}
