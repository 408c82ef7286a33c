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

struct Piece {
  std::optional<Schema> schema;
  OwnedArrowArray batch;
};

template <class... Arguments>
SharedObject start_pieces(const SharedObject& compute, Arguments... arguments) {
  const GilHeld gil;
  return SharedObject(call(compute.get(), nb::make_tuple(arguments...)));
}

nb::object next_or_none(const SharedObject& iterator) {
  const nb::object next = nb::builtins()["next"];
  return call(next, nb::make_tuple(iterator.get(), nb::none()));
}

std::optional<Piece> next_piece(const SharedObject& pieces) {
  const GilHeld gil;
  const nb::object piece = next_or_none(pieces);
  if (piece.is_none()) {
    return std::nullopt;
  }
  return Piece{schema_from_capsule(piece[0]), from_capsule<ArrowArray>(piece[1])};
}

void write_partition(const SharedObject& pieces, PartitionOutput& output) {
  BlockWriter* writer = nullptr;
  while (std::optional<Piece> piece = next_piece(pieces)) {
    if (writer == nullptr) {
      writer = &output.open(piece->schema.value());
    } else if (piece->schema) {
      writer = &output.widen(*piece->schema);
    }
    static_cast<void>(append_arrow(*writer, *piece->batch));  // it takes every row, or throws
  }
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

void write_pieces(const SharedObject& pieces, const std::function<DatasetWriter&(Schema)>& open) {
  DatasetWriter* writer = nullptr;
  while (std::optional<Piece> piece = next_piece(pieces)) {
    if (writer == nullptr) {
      writer = &open(piece->schema.value());
    } else if (piece->schema) {
      writer->widen(*piece->schema);
    }
    writer->append_arrow(*piece->batch);
  }
}

ComputeFunction partition_function(nb::handle compute) {
  return [function = SharedObject(compute)](std::size_t partition, PartitionOutput& output) {
    write_partition(start_pieces(function, partition), output);
  };
}

std::function<void(StageOutput&)> stage_function(nb::handle compute) {
  return [function = SharedObject(compute)](StageOutput& output) {
    write_pieces(start_pieces(function),
                 [&](Schema schema) -> DatasetWriter& { return output.open(std::move(schema)); });
  };
}

detail::HostFilter mask_function(nb::handle masks) {
  return [iterator = SharedObject(masks)](std::vector<bool>& keep) {
    const GilHeld gil;
    const nb::object mask = next_or_none(iterator);
    if (mask.is_none()) {
      return false;
    }
    const OwnedArrowArray flags = from_capsule<ArrowArray>(mask);
    const auto* bits = static_cast<const std::uint8_t*>(flags->buffers[1]);
    for (std::int64_t bit = flags->offset; bit < flags->offset + flags->length; ++bit) {
      keep.push_back(((bits[bit / 8] >> (bit % 8)) & 1) != 0);
    }
    return true;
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
