#include "compute.h"

#include <exception>
#include <utility>

#include "arguments.h"
#include "status.h"

/// A partition's output or a whole stage's.
struct colstash_output {
  virtual void write(ArrowArrayStream* rows) = 0;
  virtual void open(colstash::Schema schema) = 0;
  virtual void append(const ArrowArray& batch) = 0;
  virtual void write_nothing() = 0;

  std::exception_ptr first_error{};

 protected:
  ~colstash_output() = default;
};

namespace colstash::c_api {
namespace {

void append_all(BlockWriter& writer, const ArrowArray& batch) {
  if (std::cmp_not_equal(append_arrow(writer, batch), batch.length)) {
    detail::fail(ErrorCode::over_budget, "the partition does not fit in memory; raise the limit");
  }
}

void append_all(DatasetWriter& writer, const ArrowArray& batch) {
  writer.append_arrow(batch);
}

template <class Target, class TargetWriter>
class OutputTo final : public colstash_output {
 public:
  explicit OutputTo(Target& target) : target_(target) {}

  void write(ArrowArrayStream* rows) override { target_.write_arrow(rows); }
  void open(Schema schema) override { writer_ = &target_.open(std::move(schema)); }
  void append(const ArrowArray& batch) override {
    if (writer_ == nullptr) {
      detail::fail(ErrorCode::invalid_argument, "call colstash_output_open() before appending");
    }
    append_all(*writer_, batch);
  }
  void write_nothing() override { target_.write_nothing(); }

 private:
  Target& target_;
  TargetWriter* writer_ = nullptr;
};

void run(colstash_compute compute, void* context, std::size_t partition, colstash_output& handle) {
  call_back("compute function", compute, context, partition, &handle);
  if (handle.first_error) {
    std::rethrow_exception(handle.first_error);
  }
}

/// guard(), remembering the first failure for run().
template <class Body>
colstash_status guard_output(colstash_output* output, const Body& body) {
  return guard([&] {
    required(output, "output");
    try {
      body();
    } catch (...) {
      if (!output->first_error) {
        output->first_error = std::current_exception();
      }
      throw;
    }
  });
}

}  // namespace

void run_compute(colstash_compute compute, void* context, std::size_t partition,
                 PartitionOutput& partition_output) {
  OutputTo<PartitionOutput, BlockWriter> handle(partition_output);
  run(compute, context, partition, handle);
}

void run_compute(colstash_compute compute, void* context, StageOutput& stage_output) {
  OutputTo<StageOutput, DatasetWriter> handle(stage_output);
  run(compute, context, 0, handle);
}

}  // namespace colstash::c_api

using colstash::c_api::guard_output;
using colstash::c_api::required;

colstash_status colstash_output_write(colstash_output* output, ArrowArrayStream* rows) {
  colstash::OwnedArrowStream stream = colstash::c_api::take_stream(rows);
  return guard_output(output, [&] {
    required(rows, "rows");
    output->write(stream.get());
  });
}

colstash_status colstash_output_open(colstash_output* output, const ArrowSchema* schema) {
  return guard_output(output,
                      [&] { output->open(colstash::import_schema(*required(schema, "schema"))); });
}

colstash_status colstash_output_append(colstash_output* output, const ArrowArray* batch) {
  return guard_output(output, [&] { output->append(*required(batch, "batch")); });
}

colstash_status colstash_output_write_nothing(colstash_output* output) {
  return guard_output(output, [&] { output->write_nothing(); });
}
