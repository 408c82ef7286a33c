// Adding rows to a dataset. They are written as a draft, whose blocks the dataset then takes.
#include <algorithm>
#include <utility>

#include "blockstore/core/store_core.h"
#include "blockstore/datasets/appended_schema.h"
#include "blockstore/datasets/dataset_write.h"
#include "blockstore/read/dataset_read.h"
#include "serde/arrow/stream.h"
#include "serde/read/narrow_block.h"

namespace colstash {
namespace detail {
namespace {

// Finds the values that a wider schema cannot hold, and reads no partition twice for one schema.
class WideningCheck {
 public:
  explicit WideningCheck(const char* complaint) : complaint_(complaint) {}

  void run(const AppendSide& side, const Schema& wide) {
    if (surely_holds(wide, side.schema)) {
      return;
    }
    if (wide != wide_) {
      wide_ = wide;
      checked_ = 0;
    }
    for (; checked_ < side.read.partitions(); ++checked_) {
      side.read.look_at(checked_, Access::copy, side.read.watch(),
                        [&](const Block& block) { check(block); });
    }
  }

 private:
  void check(const Block& block) const {
    try {
      if (block.count() != 0) {
        check_widens(block, wide_);
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::type_mismatch) {
        throw;
      }
      fail(error, complaint_, ": ", error.what());
    }
  }

  const char* complaint_;
  Schema wide_;
  std::size_t checked_ = 0;
};

// It holds no lock while it reads or computes. If another append lands first, it looks again.
class Append {
 public:
  Append(Dataset dataset, Control control)
      : dataset_(std::move(dataset)), control_(std::move(control)) {}

  Dataset operator()(Draft& draft) {
    const Dataset rows = draft.unpublished();
    if (std::ranges::any_of(rows.blocks(), &BlockInfo::rows)) {
      while (!draft.append_to(state_of(dataset_), prepare(rows))) {
      }
    }
    return dataset_;
  }

 private:
  Addition prepare(const Dataset& rows) {
    // Before the read, which must have every partition that these were found in.
    const std::shared_ptr<const ValuedColumns> known = view_of(dataset_).valued;
    auto valued = std::make_shared<ValuedColumns>(known ? *known : ValuedColumns{});
    const DatasetRead old_read(dataset_, control_);
    const DatasetRead added_read(rows, control_);
    const Schema old_schema = old_read.schema(true);
    const Schema added_schema = added_read.schema(true);
    const AppendSide old{old_read, old_schema, *valued};
    const AppendSide added{added_read, added_schema, valued_in_added_};
    try {
      auto wide = std::make_shared<const Schema>(appended_schema(old, added));
      added_check_.run(added, *wide);
      old_check_.run(old, *wide);
      return {.after = old_read.partitions(), .schema = std::move(wide), .valued = valued};
    } catch (const Error& error) {
      if (error.code() != ErrorCode::type_mismatch) {
        throw;
      }
      fail(error, "cannot append to '", dataset_.name(), "': ", error.what());
    }
  }

  Dataset dataset_;
  Control control_;
  ValuedColumns valued_in_added_;
  WideningCheck added_check_{"the new rows do not fit the types that the dataset needs"};
  WideningCheck old_check_{"its rows do not fit the wider types that the new ones need"};
};

void check_takes_appends(const Dataset& dataset, const DatasetView& view) {
  const auto refuse = [&](const char* reason) {
    fail(ErrorCode::invalid_argument, "cannot append to '", dataset.name(), "': ", reason);
  };
  if (state_of(dataset)->loose) {
    refuse("it is made by puts; put its next partition instead");
  }
  if (view.lender) {
    refuse("it belongs to another process; hand the rows to that one");
  }
  if (core_of(dataset)->stage_directories().find(state_of(dataset))) {
    refuse("it is a job's stage, whose checkpoint would lack the rows; persist a copy of it");
  }
}

}  // namespace
}  // namespace detail

DatasetWriter Dataset::appender(Schema schema, const Control& control) const {
  const detail::DatasetRead read(*this, {});  // which refuses a dataset that has gone
  const detail::DatasetView view = detail::view_of(*this);
  detail::check_takes_appends(*this, view);
  // The draft has the dataset's name, so that no only copy of the old rows is dropped for it.
  PersistOptions options{.level = view.recipe ? std::max(level(), Level::memory_and_disk) : level(),
                         .replace = true,
                         .control = control};
  auto write = std::make_unique<detail::DatasetWrite>(core_, name(), std::move(schema),
                                                      std::move(options), nullptr);
  write->publish_by(detail::Append(*this, control));
  return detail::Internals::make<DatasetWriter>(std::move(write));
}

void Dataset::append(ArrowArrayStream* stream, const Control& control) const {
  ArrowReader reader(detail::own_stream(stream));
  DatasetWriter output = appender(reader.schema(), control);
  output.append_arrow(reader);
  output.commit();
}

}  // namespace colstash
