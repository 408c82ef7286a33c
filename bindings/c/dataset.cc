// Making and reading datasets.
#include <memory>

#include "compute.h"
#include "handles.h"
#include "status.h"
#include "store_types.h"
#include "values.h"

using namespace colstash::c_api;

struct colstash_dataset_writer {
  colstash::DatasetWriter writer;
};

namespace {

const colstash::Dataset& dataset_of(const colstash_dataset* handle) {
  return required(handle, "dataset")->dataset;
}

colstash::PersistOptions to_persist_options(colstash_level level,
                                            const colstash_dataset_options* options) {
  const colstash_dataset_options given = read_options(options, "options");
  return {to_level(level), given.replace, given.partition_bytes, to_control(given.control)};
}

}  // namespace

colstash_status colstash_store_persist(colstash_store* store, const char* name,
                                       ArrowArrayStream* rows, colstash_level level,
                                       const colstash_dataset_options* options,
                                       colstash_dataset** dataset) {
  colstash::OwnedArrowStream stream = take_stream(rows);
  return guard_result(dataset, "dataset", [&] {
    required(rows, "rows");
    return new colstash_dataset{store_of(store).persist(required(name, "name"), stream.get(),
                                                        to_persist_options(level, options))};
  });
}

colstash_status colstash_store_dataset_writer(colstash_store* store, const char* name,
                                              const ArrowSchema* schema, colstash_level level,
                                              const colstash_dataset_options* options,
                                              colstash_dataset_writer** writer) {
  return guard_result(writer, "writer", [&] {
    return new colstash_dataset_writer{store_of(store).dataset_writer(
        required(name, "name"), colstash::import_schema(*required(schema, "schema")),
        to_persist_options(level, options))};
  });
}

colstash_status colstash_dataset_writer_append(colstash_dataset_writer* writer,
                                               const ArrowArray* batch) {
  return guard([&] { required(writer, "writer")->writer.append_arrow(*required(batch, "batch")); });
}

colstash_status colstash_dataset_writer_commit(colstash_dataset_writer* writer,
                                               colstash_dataset** dataset) {
  return guard_result(dataset, "dataset", [&] {
    return new colstash_dataset{required(writer, "writer")->writer.commit()};
  });
}

void colstash_dataset_writer_free(colstash_dataset_writer* writer) {
  delete writer;
}

colstash_status colstash_store_dataset(colstash_store* store, const char* name,
                                       const colstash_recipe* recipe, colstash_level level,
                                       const colstash_dataset_options* options,
                                       colstash_dataset** dataset) {
  return guard([&] {
    colstash_dataset*& result = output(dataset, "dataset");
    const colstash_recipe given = read_options(required(recipe, "recipe"), "recipe");
    colstash::DatasetOptions converted{to_level(level), read_options(options, "options").replace,
                                       to_schema(given.schema)};
    const auto context = std::make_shared<HostContext>(given.context);
    const auto fill = [compute = required(given.compute, "compute"), context](
                          std::size_t partition, colstash::PartitionOutput& partition_output) {
      run_compute(compute, context->get(), partition, partition_output);
    };
    result = new colstash_dataset{store_of(store).dataset(required(name, "name"), given.partitions,
                                                          fill, std::move(converted))};
    context->adopt(given.free_context);
  });
}

colstash_status colstash_store_load(colstash_store* store, const char* name, const char* directory,
                                    colstash_level level, const colstash_dataset_options* options,
                                    colstash_dataset** dataset) {
  return guard_result(dataset, "dataset", [&] {
    return new colstash_dataset{store_of(store).load(
        required(directory, "directory"),
        {name != nullptr ? name : "", to_level(level), read_options(options, "options").replace})};
  });
}

colstash_status colstash_store_find(const colstash_store* store, const char* name,
                                    colstash_dataset** dataset) {
  return guard([&] {
    colstash_dataset*& result = output(dataset, "dataset");
    if (std::optional<colstash::Dataset> found = store_of(store).find(required(name, "name"))) {
      result = new colstash_dataset{std::move(*found)};
    }
  });
}

colstash_status colstash_store_list_datasets(const colstash_store* store,
                                             colstash_dataset_visitor visit, void* context) {
  return guard([&] {
    required(visit, "visit");
    for (colstash::Dataset& dataset : store_of(store).datasets()) {
      const colstash_dataset handle{std::move(dataset)};
      call_back("visitor", visit, context, &handle);
    }
  });
}

colstash_status colstash_dataset_summarize(const colstash_dataset* dataset,
                                           colstash_dataset_summary* summary) {
  return guard([&] {
    const colstash::Dataset& held = dataset_of(dataset);
    write_result({0, held.name().c_str(), static_cast<colstash_level>(held.level()),
                  held.partitions(), held.bytes()},
                 summary, "summary");
  });
}

colstash_status colstash_dataset_get_stats(const colstash_dataset* dataset, colstash_stats* stats) {
  return guard([&] { write_result(to_stats(dataset_of(dataset).stats()), stats, "stats"); });
}

colstash_status colstash_dataset_list_blocks(const colstash_dataset* dataset,
                                             colstash_block_visitor visit, void* context) {
  return guard([&] { visit_blocks(dataset_of(dataset).blocks(), visit, context); });
}

colstash_status colstash_dataset_schema(const colstash_dataset* dataset,
                                        const colstash_control* control, ArrowSchema* schema) {
  return guard([&] {
    ArrowSchema& result = output(schema, "schema");
    colstash::export_schema(dataset_of(dataset).schema(to_control(control))).move_to(&result);
  });
}

colstash_status colstash_dataset_block(const colstash_dataset* dataset, size_t partition,
                                       const colstash_control* control, colstash_block** block) {
  return guard_result(block, "block", [&] {
    return to_handle(dataset_of(dataset).block(partition, to_control(control)));
  });
}

colstash_status colstash_dataset_scan(const colstash_dataset* dataset,
                                      const colstash_scan_options* options,
                                      const colstash_control* control, colstash_scan** scan) {
  return guard_result(scan, "scan", [&] {
    return new colstash_scan(
        dataset_of(dataset).scan(to_scan_options(options), to_control(control)));
  });
}

colstash_status colstash_dataset_take(const colstash_dataset* dataset, const uint64_t* rows,
                                      size_t row_count, const colstash_scan_options* options,
                                      const colstash_control* control, colstash_scan** scan) {
  return guard_result(scan, "scan", [&] {
    return new colstash_scan(dataset_of(dataset).take(
        array_of(rows, row_count, "rows"), to_scan_options(options), to_control(control)));
  });
}

colstash_status colstash_dataset_count(const colstash_dataset* dataset,
                                       const colstash_filter* filter,
                                       const colstash_control* control, uint64_t* rows) {
  return guard_result(rows, "rows", [&] {
    return dataset_of(dataset).count(to_filter(filter), to_control(control));
  });
}

colstash_status colstash_dataset_aggregate(const colstash_dataset* dataset,
                                           colstash_aggregate aggregate, const char* column,
                                           const colstash_filter* filter,
                                           const colstash_control* control,
                                           colstash_value* result) {
  return guard_result(result, "result", [&] {
    return run_aggregate(dataset_of(dataset), aggregate, column, filter, to_control(control));
  });
}

colstash_status colstash_dataset_mean(const colstash_dataset* dataset, const char* column,
                                      const colstash_filter* filter,
                                      const colstash_control* control, colstash_value* result) {
  return guard_result(result, "result", [&] {
    const std::optional<double> mean = dataset_of(dataset).mean(
        required(column, "column"), to_filter(filter), to_control(control));
    return to_value(mean ? colstash::Scalar(*mean) : colstash::Scalar());
  });
}

colstash_status colstash_dataset_append(const colstash_dataset* dataset, ArrowArrayStream* rows,
                                        const colstash_control* control) {
  colstash::OwnedArrowStream stream = take_stream(rows);
  return guard([&] {
    required(rows, "rows");
    dataset_of(dataset).append(stream.get(), to_control(control));
  });
}

colstash_status colstash_dataset_appender(const colstash_dataset* dataset,
                                          const ArrowSchema* schema,
                                          const colstash_control* control,
                                          colstash_dataset_writer** writer) {
  return guard_result(writer, "writer", [&] {
    return new colstash_dataset_writer{dataset_of(dataset).appender(
        colstash::import_schema(*required(schema, "schema")), to_control(control))};
  });
}

colstash_status colstash_dataset_save(const colstash_dataset* dataset, const char* directory,
                                      const colstash_control* control) {
  return guard(
      [&] { dataset_of(dataset).save(required(directory, "directory"), to_control(control)); });
}

colstash_status colstash_dataset_unpersist(const colstash_dataset* dataset) {
  return guard([&] { dataset_of(dataset).unpersist(); });
}

void colstash_dataset_free(colstash_dataset* dataset) {
  delete dataset;
}
