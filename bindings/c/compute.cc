#include "compute.h"

#include <exception>

#include "arguments.h"
#include "status.h"

struct colstash_output {
  colstash::PartitionOutput& partition;
  colstash::BlockWriter* writer = nullptr;
  std::exception_ptr error{};
};

namespace colstash::c_api {
namespace {

/// guard(), remembering the first failure for run_compute().
template <class Body>
colstash_status guard_output(colstash_output* output, const Body& body) {
  return guard([&] {
    required(output, "output");
    try {
      body();
    } catch (...) {
      output->error = output->error ? output->error : std::current_exception();
      throw;
    }
  });
}

}  // namespace

void run_compute(colstash_compute compute, void* context, std::size_t partition,
                 PartitionOutput& partition_output) {
  colstash_output handle{partition_output};
  call_back("compute function", compute, context, partition, &handle);
  if (handle.error) {
    std::rethrow_exception(handle.error);
  }
}

}  // namespace colstash::c_api

using colstash::ErrorCode;
using colstash::c_api::guard_output;
using colstash::c_api::required;
using colstash::detail::fail;

colstash_status colstash_output_write(colstash_output* output, ArrowArrayStream* rows) {
  colstash::OwnedArrowStream stream = colstash::c_api::take_stream(rows);
  return guard_output(output, [&] {
    required(rows, "rows");
    output->partition.write_arrow(stream.get());
  });
}

colstash_status colstash_output_open(colstash_output* output, const ArrowSchema* schema) {
  return guard_output(output, [&] {
    output->writer = &output->partition.open(colstash::import_schema(*required(schema, "schema")));
  });
}

colstash_status colstash_output_append(colstash_output* output, const ArrowArray* batch) {
  return guard_output(output, [&] {
    if (output->writer == nullptr) {
      fail(ErrorCode::invalid_argument, "call colstash_output_open() before appending");
    }
    const std::size_t taken = colstash::append_arrow(*output->writer, *required(batch, "batch"));
    if (taken != static_cast<std::size_t>(batch->length)) {
      fail(ErrorCode::over_budget, "the partition does not fit in memory; raise the limit");
    }
  });
}
