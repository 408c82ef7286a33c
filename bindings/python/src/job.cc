#include "colstash/job.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "blockstore/jobs/contents.h"
#include "blockstore/jobs/file_follower.h"
#include "callbacks.h"
#include "capsules.h"
#include "module.h"

namespace colstash::python {
namespace {

using Self = const Owned<Job>&;

StageInputs to_inputs(nb::handle inputs) {
  if (inputs.is_none()) {
    return {};
  }
  std::vector<StageInputs::Input> list;
  for (const nb::handle input : inputs) {
    if (nb::isinstance<nb::bytes>(input)) {
      list.emplace_back(to_path(nb::borrow<nb::bytes>(input)));
    } else {
      list.emplace_back(*nb::cast<const Owned<Dataset>&>(input));
    }
  }
  return list;
}

// Each is a key and a list of paths.
std::vector<StageItem> to_items(nb::handle items) {
  std::vector<StageItem> list;
  for (const nb::handle item : items) {
    StageItem& added = list.emplace_back(StageItem{to_path(nb::cast<nb::bytes>(item[0]))});
    for (const nb::handle path : item[1]) {
      added.paths.push_back(to_path(nb::borrow<nb::bytes>(path)));
    }
  }
  return list;
}

// `over` is a number of partitions, a list of items or a dataset.
Dataset partitioned_stage(Job& job, const std::string& name, nb::handle over,
                          const ComputeFunction& function, const StageOptions& options) {
  if (nb::isinstance<nb::int_>(over)) {
    const auto partitions = nb::cast<std::size_t>(over);
    return without_gil([&] { return job.stage(name, partitions, function, options); });
  }
  if (nb::isinstance<nb::list>(over)) {
    const std::vector<StageItem> items = to_items(over);
    return without_gil([&] { return job.map(name, items, function, options); });
  }
  const Dataset& dataset = *nb::cast<const Owned<Dataset>&>(over);
  const Job::MapFunction by_number = [&](std::size_t partition, const Block& /*block*/,
                                         PartitionOutput& output) { function(partition, output); };
  return without_gil([&] { return job.map(name, dataset, by_number, options); });
}

Owned<Dataset> stage(Self self, const std::string& name, nb::handle over, nb::handle compute,
                     const std::string& version,
                     const std::map<std::string, std::string>& fingerprint, nb::handle inputs,
                     nb::handle schema, const std::string& level, nb::handle report) {
  const StageOptions options{.version = version,
                             .level = parse_level(level),
                             .schema = schema_from_capsule(schema),
                             .control = interruptible(report),
                             .inputs = to_inputs(inputs),
                             .fingerprint = fingerprint};
  if (!over.is_none()) {
    return Owned(partitioned_stage(*self, name, over, partition_function(compute), options));
  }
  const std::function<void(StageOutput&)> function = stage_function(compute);
  return Owned(without_gil([&] { return self->stage(name, function, options); }));
}

template <void (Job::*kWait)(const Control&)>
void wait_by(Self self) {
  const Control control = interruptible(nb::none());
  without_gil([&] { ((*self).*kWait)(control); });
}

// It may hold a path, so it need not be UTF-8.
std::optional<nb::bytes> why_computed(Self self, const std::string& name) {
  const std::optional<std::string> reason = self->why_computed(name);
  return reason ? std::optional(nb::bytes(reason->data(), reason->size())) : std::nullopt;
}

Owned<Dataset> unheard(const Owned<Dataset>& dataset) {
  return Owned(detail::unheard(*dataset));
}

nb::object file_follower() {
  return nb::cpp_function([follow = detail::RunningStage::file_follower()](const nb::bytes& given) {
    const std::string path = to_path(given);
    without_gil([&] { follow(path); });
  });
}

nb::bytes directory(Self self) {
  return nb::bytes(self->directory().data(), self->directory().size());
}

}  // namespace

void bind_job(nb::module_& module) {
  const nb::arg any;
  const auto optional = nb::arg().none();
  nb::class_<Owned<Job>>(module, "Job")
      .def("stage", stage, any, optional, any, any, any, optional, optional, any, optional)
      .def_static("unheard", unheard)
      .def_static("file_follower", file_follower)
      .def("why_computed", why_computed)
      .def("wait", wait_by<&Job::wait>)
      .def("succeed", wait_by<&Job::succeed>)
      .def("close", wait_by<&Job::close>)
      .def("directory", directory);
}

}  // namespace colstash::python
