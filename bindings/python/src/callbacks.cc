#include "callbacks.h"

#include <atomic>
#include <chrono>
#include <optional>

#include "capsules.h"

namespace colstash::python {
namespace {

using Clock = std::chrono::steady_clock;

// Taking the GIL from a busy thread costs up to 5 ms, so it is not done for every chunk.
constexpr auto kCheckInterval = std::chrono::milliseconds(40);

OwnedArrowStream compute_stream(const SharedObject& compute, std::size_t partition) {
  const GilHeld gil;
  const nb::object result = call(compute.get(), nb::make_tuple(partition));
  if (result.is_none()) {
    return {};
  }
  const auto parts = nb::cast<nb::tuple>(result);
  const auto next_batch = [next = SharedObject(parts[1])] {
    const GilHeld batch_gil;
    const nb::object batch = call(next.get(), nb::make_tuple());
    return batch.is_none() ? OwnedArrowArray() : from_capsule<ArrowArray>(batch);
  };
  return make_arrow_stream(from_capsule<ArrowSchema>(parts[0]), next_batch);
}

}  // namespace

Control interruptible(nb::handle report) {
  std::optional<SharedObject> reporter;
  if (!report.is_none()) {
    reporter.emplace(report);
  }
  const auto due = std::make_shared<std::atomic<Clock::time_point>>(Clock::now() + kCheckInterval);
  const auto check = [reporter, due](const Progress& progress) {
    if (Clock::now() < due->load() || !is_python_thread()) {
      return;
    }
    const GilHeld gil;
    due->store(Clock::now() + kCheckInterval);
    if (PyErr_CheckSignals() != 0) {
      throw PythonException::fetch();
    }
    if (reporter) {
      call(reporter->get(), nb::make_tuple(progress.rows, progress.bytes, progress.partitions_done,
                                           progress.partitions));
    }
  };
  return {.on_progress = check};
}

ComputeFunction partition_function(nb::handle compute) {
  return [function = SharedObject(compute)](std::size_t partition, PartitionOutput& output) {
    if (OwnedArrowStream stream = compute_stream(function, partition)) {
      output.write_arrow(stream.get());
    } else {
      output.write_nothing();
    }
  };
}

std::function<void(StageOutput&)> stage_function(nb::handle compute) {
  return [function = SharedObject(compute)](StageOutput& output) {
    output.write_arrow(compute_stream(function, 0).get());
  };
}

std::function<void(std::string_view)> warning_function(nb::handle warn) {
  return [function = SharedObject(warn)](std::string_view text) {
    if (Py_IsInitialized() == 0) {
      return;
    }
    const GilHeld gil;
    const nb::error_scope pending;  // A destructor may warn while an exception is being raised.
    try {
      call(function.get(), nb::make_tuple(nb::bytes(text.data(), text.size())));
    } catch (const PythonException& error) {
      error.restore();
      PyErr_WriteUnraisable(function.get().ptr());
    }
  };
}

}  // namespace colstash::python
