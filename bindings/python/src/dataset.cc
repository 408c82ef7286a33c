#include "colstash/dataset.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "blockstore/jobs/contents.h"
#include "blockstore/read/dataset_scan.h"
#include "blockstore/shared/sharing.h"
#include "callbacks.h"
#include "capsules.h"
#include "colstash/job.h"
#include "module.h"
#include "scan_pass.h"
#include "values.h"

namespace colstash::python {
namespace {

using Self = const Owned<Dataset>&;
using Columns = std::optional<std::vector<std::string>>;
using Aggregate = Scalar (Dataset::*)(std::string_view, const Filter&, const Control&) const;

std::string_view location_name(Location location) {
  if (location == Location::absent) {
    return "absent";
  }
  return location == Location::memory ? "memory" : "disk";
}

nb::list blocks(Self self) {
  nb::list list;
  for (const BlockInfo& block : without_gil([&] { return self->blocks(); })) {
    nb::dict entry;
    entry["partition"] = block.id.partition;
    entry["location"] = location_name(block.location);
    entry["rows"] = block.rows;
    entry["bytes"] = block.bytes;
    list.append(entry);
  }
  return list;
}

// With `is_head`, the reader wants only one batch's worth of rows.
Scan open_scan(Self self, Columns columns, nb::handle filter, std::size_t batch_rows,
               bool is_head) {
  const ScanOptions options{
      .columns = std::move(columns), .filter = to_filter(filter), .batch_rows = batch_rows};
  const Control control = interruptible(nb::none());
  return without_gil([&] {
    return is_head ? detail::scan_start(*self, batch_rows, options, control)
                   : self->scan(options, control);
  });
}

nb::capsule scan_schema(Self self, Columns columns, nb::handle filter) {
  const Owned<Scan> scan(open_scan(self, std::move(columns), filter, 0, false));
  return to_capsule(without_gil([&] { return export_schema(scan->schema()); }));
}

nb::capsule scan(Self self, Columns columns, nb::handle filter, std::size_t batch_rows,
                 bool is_head, const Tally& tally, const Failure* failure, nb::handle owner) {
  Scan opened = open_scan(self, std::move(columns), filter, batch_rows, is_head);
  return export_pass(std::move(opened), tally, failure, owner);
}

std::uint64_t count(Self self, nb::handle conditions, nb::handle report) {
  const Filter filter = to_filter(conditions);
  const Control control = interruptible(report);
  return without_gil([&] { return self->count(filter, control); });
}

template <Aggregate kAggregate>
nb::object aggregate(Self self, const std::string& column, nb::handle conditions,
                     nb::handle report) {
  const Filter filter = to_filter(conditions);
  const Control control = interruptible(report);
  return from_scalar(without_gil([&] { return ((*self).*kAggregate)(column, filter, control); }));
}

std::uint64_t checksum(Self self) {
  const Control control = interruptible(nb::none());
  return without_gil([&] { return detail::checksum_of(*self, control); });
}

void save(Self self, const nb::bytes& directory, nb::handle report) {
  const std::string path = to_path(directory);
  const Control control = interruptible(report);
  without_gil([&] { self->save(path, control); });
}

Owned<Dataset> with_partitions(Self self, std::vector<std::size_t> partitions) {
  return Owned(without_gil([&] { return detail::with_partitions(*self, std::move(partitions)); }));
}

nb::bytes share(Self self, nb::handle report) {
  const Control control = interruptible(report);
  const std::string reference = without_gil([&] { return detail::share_dataset(*self, control); });
  return nb::bytes(reference.data(), reference.size());
}

nb::tuple to_tuple(detail::Borrowed borrowed) {
  return nb::make_tuple(Owned(std::move(borrowed.dataset)), Owned(std::move(borrowed.store)));
}

nb::tuple borrow_shared(const nb::bytes& reference) {
  const std::string path = to_path(reference);
  return to_tuple(without_gil([&] { return detail::borrow_shared(path); }));
}

nb::tuple borrow_inherited(Self self) {
  return to_tuple(without_gil([&] { return detail::borrow_inherited(*self); }));
}

}  // namespace

void bind_dataset(nb::module_& module) {
  const nb::call_guard<GilReleased> released;
  const nb::arg any;
  const auto optional = nb::arg().none();

  const auto level = [](Self self) { return level_name(self->level()); };
  const auto partitions = [](Self self) { return self->partitions(); };
  const auto bytes = [](Self self) { return self->bytes(); };
  const auto compression_ratio = [](Self self) { return self->compression_ratio(); };
  const auto knows_schema = [](Self self) { return self->known_schema().has_value(); };
  const auto unpersist = [](Self self) { self->unpersist(); };
  nb::class_<Owned<Dataset>>(module, "Dataset")
      .def("name", [](Self self) { return self->name(); })
      .def("level", level, released)
      .def("partitions", partitions, released)
      .def("bytes", bytes, released)
      .def("compression_ratio", compression_ratio, released)
      .def("knows_schema", knows_schema, released)
      .def("unpersist", unpersist, released)
      .def("stats", [](Self self) { return to_dict(without_gil([&] { return self->stats(); })); })
      .def("blocks", blocks)
      .def("schema", scan_schema, optional, any)
      .def("scan", scan, optional, any, any, any, any, optional, any)
      .def("count", count, any, optional)
      .def("sum", aggregate<&Dataset::sum>, any, any, optional)
      .def("min", aggregate<&Dataset::min>, any, any, optional)
      .def("max", aggregate<&Dataset::max>, any, any, optional)
      .def("checksum", checksum)
      .def("with_partitions", with_partitions)
      .def("share", share, optional)
      .def("borrow_inherited", borrow_inherited)
      .def("save", save, any, optional);
  module.def("borrow_shared", borrow_shared);
}

}  // namespace colstash::python
