#include "colstash/store.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "callbacks.h"
#include "capsules.h"
#include "module.h"

namespace colstash::python {
namespace {

using Self = const Owned<Store>&;

void construct(Owned<Store>* self, std::uint64_t memory_limit, const nb::bytes& spill_dir,
               std::optional<std::uint64_t> disk_limit, std::size_t threads, nb::handle warn) {
  StoreOptions options{.memory_limit = memory_limit,
                       .spill_dir = to_path(spill_dir),
                       .disk_limit = disk_limit.value_or(kNoDiskLimit),
                       .threads = threads,
                       .on_warning = warning_function(warn)};
  new (self) Owned<Store>(without_gil([&] { return Store(std::move(options)); }));
}

PersistOptions persist_options(const std::string& level, bool replace, nb::handle report) {
  return {.level = parse_level(level), .replace = replace, .control = interruptible(report)};
}

Owned<Dataset> persist(Self self, const std::string& name, nb::handle capsule,
                       const std::string& level, bool replace, nb::handle report) {
  const PersistOptions options = persist_options(level, replace, report);
  OwnedArrowStream stream = from_capsule<ArrowArrayStream>(capsule);
  return Owned(without_gil([&] { return self->persist(name, stream.get(), options); }));
}

Owned<Dataset> persist_pieces(Self self, const std::string& name, nb::handle iterator,
                              const std::string& level, bool replace, nb::handle report) {
  const PersistOptions options = persist_options(level, replace, report);
  const SharedObject pieces(iterator);
  return Owned(without_gil([&] {
    // Opened before the source is touched, so that a taken name costs no rows.
    DatasetWriter writer = self->dataset_writer(name, {.type = Type::record}, options);
    write_pieces(pieces, [&](Schema schema) -> DatasetWriter& {
      writer.widen(std::move(schema));
      return writer;
    });
    return writer.commit();
  }));
}

Owned<Dataset> dataset(Self self, const std::string& name, std::size_t partitions,
                       nb::handle compute, nb::handle schema, const std::string& level,
                       bool replace, std::vector<std::uint64_t> rows) {
  const DatasetOptions options{.level = parse_level(level),
                               .replace = replace,
                               .schema = schema_from_capsule(schema),
                               .rows = std::move(rows)};
  const ComputeFunction function = partition_function(compute);
  return Owned(without_gil([&] { return self->dataset(name, partitions, function, options); }));
}

Owned<Dataset> load(Self self, const nb::bytes& directory, const std::string& name,
                    const std::string& level, bool replace) {
  const std::string path = to_path(directory);
  const LoadOptions options{.name = name, .level = parse_level(level), .replace = replace};
  return Owned(without_gil([&] { return self->load(path, options); }));
}

Owned<Job> job(Self self, const nb::bytes& directory, const std::string& id) {
  const std::string path = to_path(directory);
  return Owned(without_gil([&] { return self->job(path, id); }));
}

nb::object find(Self self, const std::string& name) {
  std::optional<Dataset> found = without_gil([&] { return self->find(name); });
  return found ? nb::cast(Owned(std::move(*found))) : nb::none();
}

std::vector<std::string> names(Self self) {
  std::vector<std::string> all;
  for (const Dataset& each : self->datasets()) {
    all.push_back(each.name());
  }
  return all;
}

nb::dict stats(Self self) {
  const Stats stats = without_gil([&] { return self->stats(); });
  nb::dict datasets;
  for (const auto& [name, usage] : stats.datasets) {
    datasets[nb::cast(name)] = to_dict(usage);
  }
  nb::dict figures = to_dict(stats);
  figures["memory_limit"] = stats.memory_limit;
  figures["execution_memory"] = stats.execution_memory;
  figures["overdraft"] = stats.overdraft;
  figures["overdraft_peak"] = stats.overdraft_peak;
  figures["datasets"] = datasets;
  return figures;
}

}  // namespace

nb::dict to_dict(const Usage& usage) {
  nb::dict figures;
  figures["memory_used"] = usage.memory_used;
  figures["memory_peak"] = usage.memory_peak;
  figures["disk_used"] = usage.disk_used;
  figures["disk_peak"] = usage.disk_peak;
  figures["blocks"] = usage.blocks;
  figures["pins"] = usage.pins;
  figures["hits"] = usage.hits;
  figures["disk_hits"] = usage.disk_hits;
  figures["misses"] = usage.misses;
  figures["evictions"] = usage.evictions;
  figures["spills"] = usage.spills;
  figures["drops"] = usage.drops;
  figures["promotions"] = usage.promotions;
  figures["computations"] = usage.computations;
  return figures;
}

void bind_store(nb::module_& module) {
  const nb::call_guard<GilReleased> released;
  const nb::arg any;
  const auto optional = nb::arg().none();

  const auto memory_limit = [](Self self) { return self->memory_limit(); };
  const auto set_limit = [](Self self, std::uint64_t bytes) { self->set_memory_limit(bytes); };
  const auto close = [](Self self) { self->close(); };
  const auto closed = [](Self self) { return self->closed(); };
  nb::class_<Owned<Store>>(module, "Store")
      .def("__init__", construct, any, any, optional, any, any)
      .def("persist", persist, any, any, any, any, optional)
      .def("persist_pieces", persist_pieces, any, any, any, any, optional)
      .def("dataset", dataset, any, any, any, optional, any, any,
           nb::arg("rows") = std::vector<std::uint64_t>())
      .def("load", load)
      .def("job", job)
      .def("find", find)
      .def("names", names, released)
      .def("stats", stats)
      .def("memory_limit", memory_limit, released)
      .def("set_memory_limit", set_limit, released)
      .def("close", close, released)
      .def("closed", closed, released);
}

}  // namespace colstash::python
