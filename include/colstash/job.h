// Jobs that resume after a failure, from the stages that they had finished.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "colstash/control.h"
#include "colstash/dataset.h"
#include "colstash/export.h"
#include "colstash/store_options.h"
#include "colstash/writer.h"

namespace colstash {

/// One of the things that Job::map() makes a partition from.
struct StageItem {
  /// Any bytes that tell it from every other item, and that are the same in each run.
  std::string key{};
  /// Those of these that name a file or a directory count as StageInputs do. The rest may be any
  /// text.
  std::vector<std::string> paths{};
};

namespace detail {

class JobState;

template <class Item>
StageItem to_stage_item(const Item& item) {
  if constexpr (std::same_as<Item, StageItem>) {
    return item;
  } else if constexpr (std::integral<Item>) {
    return {"number " + std::to_string(item)};
  } else if constexpr (std::convertible_to<Item, std::chrono::sys_days>) {
    return {"day " + std::to_string(std::chrono::sys_days(item).time_since_epoch().count())};
  } else {
    static_assert(std::constructible_from<std::string, const Item&>,
                  "an item must be an integer, a day, a text, a path or a StageItem");
    const std::string text(item);
    return {"text " + text, {text}};
  }
}

}  // namespace detail

/// What a stage reads. Unless it is given a list, that is every stage of the job that has returned;
/// or for Job::map(), those of them that have been read.
class StageInputs {
 public:
  /// A dataset counts by its rows. The path of a file counts by its size and modification time, and
  /// that of a directory by its files.
  using Input = std::variant<Dataset, std::string>;

  StageInputs() = default;
  StageInputs(std::initializer_list<Input> inputs) : list_(inputs) {}
  /// An empty range says that the stage reads nothing. A path is not taken for a range of its
  /// parts.
  template <std::ranges::forward_range Range>
    requires std::convertible_to<std::ranges::range_reference_t<const Range>, Input> &&
             (!std::convertible_to<const Range&, Input>)
  StageInputs(const Range& inputs)  // NOLINT(google-explicit-constructor)
      : list_(std::in_place, std::ranges::begin(inputs), std::ranges::end(inputs)) {}

  const std::optional<std::vector<Input>>& list() const { return list_; }

 private:
  std::optional<std::vector<Input>> list_;
};

struct StageOptions {
  /// Stands for the stage's code: a checkpoint that was saved under another version is stale.
  std::string version{};
  Level level = Level::memory_and_disk;
  /// The type of the records; a checkpoint that was saved with another is stale. Typed stages set
  /// it themselves.
  std::optional<Schema> schema{};
  /// As in PersistOptions, for a stage that has no partitions of its own.
  std::uint64_t partition_bytes = 0;
  Control control{};
  /// A checkpoint that was made from other inputs, or from other contents of these, is stale.
  StageInputs inputs{};
  /// For a host that can see the stage's code: the name of each part of it, and any text that
  /// changes when that does. It counts as `version` does, and Job::why_computed() names the part.
  std::map<std::string, std::string> fingerprint{};
};

/// Where a stage's function puts its records. It calls one of these methods, once; the dataset is
/// committed when it returns.
class COLSTASH_API StageOutput {
 public:
  /// Every batch of a stream, which is released whatever happens.
  virtual void write_arrow(ArrowArrayStream* stream) = 0;
  /// A writer to append to, but not to commit.
  virtual DatasetWriter& open(Schema schema) = 0;
  /// For a stage that has no rows. It has the declared schema, or else no columns.
  virtual void write_nothing() = 0;

 protected:
  ~StageOutput() = default;
};

/// Keeps a checkpoint of each stage in a directory of its own, which it holds locked. Any number of
/// threads may use it at once. Ending it in any way but succeed() keeps the checkpoints.
class COLSTASH_API Job {
 public:
  Job(Job&& other) noexcept;
  Job& operator=(Job&& other) noexcept;
  /// As close(), but a failure goes to StoreOptions::on_warning.
  ~Job();

  // A stage is loaded if it has a finished checkpoint that is neither stale nor damaged. Otherwise
  // `compute` runs, and the call returns as soon as the records are cached; they are saved in the
  // background. `compute` is never called after that, so it may capture by reference.
  //
  // The dataset is named "<job id>/<stage name>". It takes that name from an earlier result of the
  // stage; if any other dataset has it, "#2" and so on is added. Asking for a stage again in the
  // same job gives the same dataset, unless that has become stale.

  /// A stage whose records `compute()` returns as a range.
  template <class T = void, std::invocable Compute>
  auto stage(const std::string& name, Compute&& compute, StageOptions options = {}) {
    using Record = detail::RecordOf<T, std::invoke_result_t<Compute>>;
    options.schema = schema_of<Record>();
    const std::function<void(StageOutput&)> fill = [&compute](StageOutput& output) {
      auto&& records = compute();
      DatasetWriter& writer = output.open(schema_of<Record>());
      for (const std::ranges::range_value_t<decltype(records)>& record : records) {
        writer.append<Record>(record);
      }
    };
    return DatasetOf<Record>(
        typed_stage(name, fill, options, detail::CheckedCodec<Record>::describe()));
  }
  /// The same for records whose type is known only at run time.
  Dataset stage(const std::string& name, const std::function<void(StageOutput&)>& compute,
                const StageOptions& options = {});

  /// A stage whose partitions `compute(partition)` returns as ranges, on several threads. Each is
  /// saved as it is finished, and only those that have no checkpoint are computed.
  template <class T = void, std::invocable<std::size_t> Compute>
  auto stage(const std::string& name, std::size_t partitions, Compute&& compute,
             StageOptions options = {}) {
    using Record = detail::RecordOf<T, std::invoke_result_t<Compute, std::size_t>>;
    options.schema = schema_of<Record>();
    const ComputeFunction fill = [&compute](std::size_t partition, PartitionOutput& output) {
      output.write<Record>(compute(partition));
    };
    return DatasetOf<Record>(
        typed_stage(name, partitions, fill, options, detail::CheckedCodec<Record>::describe()));
  }
  /// The same for records whose type is known only at run time.
  Dataset stage(const std::string& name, std::size_t partitions, const ComputeFunction& compute,
                const StageOptions& options = {});

  // A mapped stage has a partition for each item, in their order. Its checkpoints go by item, so
  // only new and changed items are computed, wherever they stand, and those of the items that have
  // gone are removed. So a partition's records must owe nothing to the other items, or to its
  // position.

  /// A stage whose partitions `compute(item)` returns as ranges, on several threads. An item is an
  /// integer, a day, a text, a path or a StageItem. One that names a file counts by its size and
  /// modification time too.
  template <class T = void, std::ranges::random_access_range Items,
            std::invocable<std::ranges::range_reference_t<const Items>> Compute>
  auto map(const std::string& name, const Items& items, Compute&& compute,
           StageOptions options = {}) {
    using Rows = std::invoke_result_t<Compute, std::ranges::range_reference_t<const Items>>;
    using Record = detail::RecordOf<T, Rows>;
    options.schema = schema_of<Record>();
    std::vector<StageItem> described;
    for (const std::ranges::range_value_t<Items>& item : items) {
      described.push_back(detail::to_stage_item(item));
    }
    const ComputeFunction fill = [&](std::size_t position, PartitionOutput& output) {
      const auto offset = static_cast<std::ranges::range_difference_t<Items>>(position);
      output.write<Record>(compute(std::ranges::begin(items)[offset]));
    };
    return DatasetOf<Record>(
        typed_map(name, described, fill, options, detail::CheckedCodec<Record>::describe()));
  }
  /// The same for records whose type is known only at run time. `compute` gets the item's position.
  Dataset map(const std::string& name, const std::vector<StageItem>& items,
              const ComputeFunction& compute, const StageOptions& options = {});

  /// Computes a partition from that of another dataset, which has this number there.
  using MapFunction = std::function<void(std::size_t, const Block&, PartitionOutput&)>;

  /// A stage whose items are the partitions of a dataset. Each counts by its block, and by the
  /// dataset's schema. If that has no columns, `compute` is not called, and there are no records.
  template <class T = void, std::invocable<const Block&> Compute>
  auto map(const std::string& name, const Dataset& over, Compute&& compute,
           StageOptions options = {}) {
    using Record = detail::RecordOf<T, std::invoke_result_t<Compute, const Block&>>;
    options.schema = schema_of<Record>();
    const MapFunction fill = [&compute](std::size_t, const Block& block, PartitionOutput& output) {
      output.write<Record>(compute(block));
    };
    return DatasetOf<Record>(
        typed_map(name, over, fill, options, detail::CheckedCodec<Record>::describe()));
  }
  /// The same for records whose type is known only at run time.
  Dataset map(const std::string& name, const Dataset& over, const MapFunction& compute,
              const StageOptions& options = {});

  /// Why the stage's function was called, such as "stage 'days' has changed"; or nothing, if the
  /// stage was loaded. It is known before the function starts. Throws ErrorCode::not_found if this
  /// job has not been asked for the stage.
  std::optional<std::string> why_computed(const std::string& name) const;

  /// Returns once all that was staged is durable. Throws if something could not be saved.
  void wait(const Control& control = {});
  /// Ends the job and removes its checkpoints. Its datasets stay readable: one that is costly to
  /// copy keeps its files until it is unpersisted or its store closes. If a save failed and
  /// wait() has not said so, it throws that instead, and ends the job as close() does.
  void succeed(const Control& control = {});
  /// Ends the job, once what was staged is saved, and keeps its checkpoints for the next run.
  /// Throws if a save failed and wait() has not said so. Does nothing if the job has ended.
  void close(const Control& control = {});

  const std::string& id() const;
  /// The absolute path of the directory that holds its checkpoints.
  const std::string& directory() const;

 private:
  friend class Store;

  explicit Job(std::unique_ptr<detail::JobState> state);
  // Unlike a schema, a description leads to the subclasses of the hierarchies in it.
  Dataset typed_stage(const std::string& name, const std::function<void(StageOutput&)>& compute,
                      const StageOptions& options, const Field& description);
  Dataset typed_stage(const std::string& name, std::size_t partitions,
                      const ComputeFunction& compute, const StageOptions& options,
                      const Field& description);
  Dataset typed_map(const std::string& name, const std::vector<StageItem>& items,
                    const ComputeFunction& compute, const StageOptions& options,
                    const Field& description);
  Dataset typed_map(const std::string& name, const Dataset& over, const MapFunction& compute,
                    const StageOptions& options, const Field& description);
  detail::JobState& state() const;

  std::unique_ptr<detail::JobState> state_;
};

}  // namespace colstash
