#include "colstash/dataset.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <numeric>

#include "blockstore/batches/dataset_batches.h"
#include "blockstore/datasets/column_sizes.h"
#include "blockstore/jobs/contents.h"
#include "blockstore/read/dataset_scan.h"
#include "blockstore/read/first_rows.h"
#include "blockstore/read/snapshot.h"
#include "blockstore/shared/sharing.h"
#include "callbacks.h"
#include "capsules.h"
#include "colstash/job.h"
#include "module.h"
#include "scan_pass.h"
#include "serde/read/joined_batches.h"
#include "values.h"
#include "whole_pass.h"

namespace colstash::python {
namespace {

using Self = const Owned<Dataset>&;
using Columns = std::optional<std::vector<std::string>>;
using Limit = std::optional<std::uint64_t>;
/// A scan's `dictionaries` and `limit`, and scan_dataset()'s `as_if_unknown`.
using Extras = std::tuple<bool, Limit, bool>;
/// The rows of each batch, a BatchOrder, and None or the masks of mask_function().
using Batching = std::tuple<std::size_t, Limit, std::size_t, std::size_t, nb::object>;
using Kind = detail::Aggregate::Kind;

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

nb::dict column_sizes(Self self) {
  nb::dict sizes;
  for (const detail::ColumnSize& size : without_gil([&] { return detail::column_sizes(*self); })) {
    sizes[nb::cast(size.name)] = nb::make_tuple(size.bytes, size.encodings);
  }
  return sizes;
}

// `as` is None, or a capsule of the types to read the dataset's columns as.
Scan open_scan(Self self, Columns columns, nb::handle filter, const Extras& extras, nb::handle as,
               const std::optional<Batching>& batching) {
  const auto [dictionaries, limit, as_if_unknown] = extras;
  ScanOptions options{.columns = std::move(columns),
                      .filter = to_filter(filter),
                      .as = schema_from_capsule(as),
                      .widen = !as.is_none(),
                      .dictionaries = dictionaries,
                      .limit = limit};
  const Control control = interruptible(nb::none());
  if (!batching) {
    const GilReleased released;
    return detail::scan_dataset(*self, std::move(options), control, as_if_unknown);
  }
  const auto& [rows, seed, share, shares, masks] = *batching;
  const detail::HostFilter host_filter = masks.is_none() ? nullptr : mask_function(masks);
  const GilReleased released;
  return detail::scan_batches(*self, rows, std::move(options), {seed, share, shares}, control,
                              as_if_unknown, host_filter);
}

nb::capsule scan_schema(Self self, Columns columns, nb::handle filter, const Extras& extras,
                        nb::handle as) {
  const Owned<Scan> scan(open_scan(self, std::move(columns), filter, extras, as, std::nullopt));
  return to_capsule(without_gil([&] { return export_schema(scan->schema()); }));
}

nb::capsule scan(Self self, Columns columns, nb::handle filter, const Extras& extras,
                 const std::optional<Batching>& batching, const Tally& tally,
                 const Failure* failure, nb::handle owner, nb::handle as) {
  Scan opened = open_scan(self, std::move(columns), filter, extras, as, batching);
  return export_pass(std::move(opened), tally, failure, owner);
}

void check_scan(Self self, Columns columns, nb::handle filter) {
  const Owned<Scan> scan(open_scan(self, std::move(columns), filter, {}, nb::none(), std::nullopt));
}

nb::tuple read_all(Self self, Columns columns, nb::handle filter, const Extras& extras,
                   const Tally& tally, const SchemaKey* known, nb::handle as) {
  Scan opened = open_scan(self, std::move(columns), filter, extras, as, std::nullopt);
  if (nb::len(filter) != 0) {
    opened = detail::with_small_batches_joined(std::move(opened));
  }
  return read_whole_pass(std::move(opened), tally, known);
}

// `rows` is a capsule of an array of uint64 with no nulls.
nb::capsule take(Self self, nb::handle rows, Columns columns, const Failure& failure,
                 nb::handle owner) {
  const OwnedArrowArray array = from_capsule<ArrowArray>(rows);
  std::span<const std::uint64_t> numbers;
  if (array->length != 0) {
    numbers = {static_cast<const std::uint64_t*>(array->buffers[1]) + array->offset,
               static_cast<std::size_t>(array->length)};
  }
  const Control control = interruptible(nb::none());
  Scan opened =
      without_gil([&] { return self->take(numbers, {.columns = std::move(columns)}, control); });
  return export_pass(std::move(opened), {}, &failure, owner);
}

std::uint64_t count(Self self, nb::handle conditions, Limit limit, nb::handle report) {
  const Filter filter = to_filter(conditions);
  const Control control = interruptible(report);
  const GilReleased released;
  return limit ? detail::count_first(*self, filter, *limit, control) : self->count(filter, control);
}

Scalar to_scalar(Scalar value) {
  return value;
}

Scalar to_scalar(std::optional<double> value) {
  return value ? Scalar(*value) : Scalar();
}

template <auto kAggregate, Kind kKind>
nb::object aggregate(Self self, const std::string& column, nb::handle conditions,
                     const Extras& extras, nb::handle report) {
  const Filter filter = to_filter(conditions);
  const Control control = interruptible(report);
  return from_scalar(without_gil([&] {
    const auto [dictionaries, limit, as_if_unknown] = extras;
    return limit ? detail::aggregate_first(*self, kKind, column, filter, *limit, control,
                                           as_if_unknown)
                 : to_scalar(((*self).*kAggregate)(column, filter, control));
  }));
}

std::uint64_t checksum(Self self) {
  const Control control = interruptible(nb::none());
  return without_gil([&] { return detail::checksum_of(*self, control); });
}

// Of the partitions that were appended, or nothing if none was.
std::optional<std::uint64_t> appended_checksum(Self self) {
  const Control control = interruptible(nb::none());
  const GilReleased released;
  const Dataset now = detail::snapshot_of(*self);
  const detail::DatasetView view = detail::view_of(now);
  if (!view.has_appends()) {
    return std::nullopt;
  }
  std::vector<std::size_t> appended(view.partitions - view.first_appended);
  std::iota(appended.begin(), appended.end(), view.first_appended);
  return detail::checksum_of(detail::with_partitions(now, std::move(appended)), control);
}

void append(Self self, nb::handle capsule, nb::handle report) {
  const Control control = interruptible(report);
  OwnedArrowStream stream = from_capsule<ArrowArrayStream>(capsule);
  without_gil([&] { self->append(stream.get(), control); });
}

void append_pieces(Self self, nb::handle iterator, nb::handle report) {
  const Control control = interruptible(report);
  const SharedObject pieces(iterator);
  without_gil([&] {
    // Opened before the source is touched, so that a dataset which takes none costs no rows.
    DatasetWriter writer = self->appender({.type = Type::record}, control);
    write_pieces(pieces, [&](Schema schema) -> DatasetWriter& {
      writer.widen(std::move(schema));
      return writer;
    });
    writer.commit();
  });
}

Owned<Dataset> snapshot(Self self) {
  return Owned(without_gil([&] { return detail::snapshot_of(*self); }));
}

bool is_same(Self self, Self other) {
  return detail::Internals::state(*self) == detail::Internals::state(*other);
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
  const auto knows_schema = [](Self self) { return detail::knows_schema(*self); };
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
      .def("schema", scan_schema, optional, any, any, nb::arg("as_types").none() = nb::none())
      .def("scan", scan, optional, any, any, optional, any, optional, any, optional)
      .def("check_scan", check_scan, optional, any)
      .def("read_all", read_all, optional, any, any, any, optional, optional)
      .def("count", count, any, optional, optional)
      .def("take", take, any, optional, any, any)
      .def("sum", aggregate<&Dataset::sum, Kind::sum>, any, any, any, optional)
      .def("min", aggregate<&Dataset::min, Kind::min>, any, any, any, optional)
      .def("max", aggregate<&Dataset::max, Kind::max>, any, any, any, optional)
      .def("mean", aggregate<&Dataset::mean, Kind::mean>, any, any, any, optional)
      .def("column_sizes", column_sizes)
      .def("checksum", checksum)
      .def("appended_checksum", appended_checksum)
      .def("append", append, any, optional)
      .def("append_pieces", append_pieces, any, optional)
      .def("snapshot", snapshot)
      .def("is_same", is_same)
      .def("with_partitions", with_partitions)
      .def("share", share, optional)
      .def("borrow_inherited", borrow_inherited)
      .def("save", save, any, optional);
  module.def("borrow_shared", borrow_shared);
}

}  // namespace colstash::python
