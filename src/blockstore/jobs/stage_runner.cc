#include "blockstore/jobs/stage_runner.h"

#include <algorithm>
#include <utility>

#include "blockstore/core/store_core.h"
#include "blockstore/datasets/dataset_write.h"
#include "blockstore/jobs/file_follower.h"
#include "blockstore/saved/saved_file.h"
#include "blockstore/saved/store_files.h"
#include "serde/arrow/stream.h"
#include "serde/column/internals.h"

namespace colstash::detail {
namespace {

class StreamOutput final : public StageOutput {
 public:
  StreamOutput(const std::string& stage, const std::optional<Schema>& declared,
               std::function<DatasetWriter(Schema)> make_writer)
      : stage_(stage), declared_(declared), make_writer_(std::move(make_writer)) {}

  void write_arrow(ArrowArrayStream* stream) override {
    ArrowReader reader(own_stream(stream));
    open(reader.schema()).append_arrow(reader);
  }

  DatasetWriter& open(Schema schema) override {
    if (writer_) {
      fail(ErrorCode::invalid_argument, "the function of stage '", stage_, "' wrote it twice");
    }
    return writer_.emplace(make_writer_(std::move(schema)));
  }

  void write_nothing() override { open(declared_.value_or(Schema{.type = Type::record})); }

  Dataset commit() {
    if (!writer_) {
      fail(ErrorCode::invalid_argument, "the function of stage '", stage_,
           "' returned without writing it");
    }
    return writer_->commit();
  }

 private:
  const std::string& stage_;
  const std::optional<Schema>& declared_;
  std::function<DatasetWriter(Schema)> make_writer_;
  std::optional<DatasetWriter> writer_;
};

void check_declared(const std::string& stage, const Schema& declared, const Schema& written) {
  try {
    merge_schemas(declared, written);
  } catch (const Error& error) {
    fail(error, "stage '", stage, "' does not have the type that it declared: ", error.what());
  }
}

// A new result of a stage takes the name of an earlier one.
FreeName name_for_result(StoreCore& core, const std::string& job, const Stage& stage) {
  return free_name(core, message(job, "/", stage.name), [&](const DatasetPointer& owner) {
    return core.stage_directories().find(owner) == stage.directory;
  });
}

// Notes that the dataset is a result of the stage, and returns the handle to give out.
Dataset mark_as_result(const Dataset& dataset, const Stage& stage) {
  core_of(dataset)->stage_directories().add(state_of(dataset), stage.directory);
  return dataset;
}

}  // namespace

StageRunner::StageRunner(const std::shared_ptr<StoreCore>& core,
                         const std::shared_ptr<JobBoard>& board, JobHistory::Call& call,
                         const StageOptions& options, const Sources* current)
    : core_(core), board_(board), call_(call), stage_(call.stage()), options_(options) {
  check_name_and_level(name_for_result(*core, board->id(), stage_).name, options.level);
  check_partitions(stage_.name, stage_.partitions.value_or(0));
  checkpoint_ = find_checkpoint(*core, call, current);
}

StageRun StageRunner::run(const std::function<void(StageOutput&)>& compute) {
  if (!checkpoint_.reason) {
    return load();
  }
  start();
  StreamOutput output(stage_.name, options_.schema, [&](Schema schema) {
    if (options_.schema) {
      check_declared(stage_.name, *options_.schema, schema);
    }
    const auto [name, replace] = name_for_result(*core_, board_->id(), stage_);
    const PersistOptions persist{.level = options_.level,
                                 .replace = replace,
                                 .partition_bytes = options_.partition_bytes,
                                 .control = options_.control};
    return Internals::make<DatasetWriter>(
        std::make_unique<DatasetWrite>(core_, name, std::move(schema), persist,
                                       [this](const EntryPointer& entry) { save(entry); }));
  });
  const JobBoard::Inside inside(*board_, stage_.name);
  const RunningStage running(call_);
  compute(output);
  return finish(mark_as_result(output.commit(), stage_));
}

StageRun StageRunner::run(const ComputeFunction& compute) {
  // With no manifest, the partitions' types must be put together, even if none is missing.
  if (checkpoint_.schema) {
    return load();
  }
  Dataset dataset = compute_partitions(compute);
  // Only now can it show that a stage which the function asks for is not what it was when the saved
  // partitions were made.
  if (const Change conflict = conflict_in(*call_.sources()); conflict && checkpoint_.has_blocks()) {
    dataset.unpersist();
    board_->start_over(stage_.name, options_.control);
    checkpoint_.discard(*conflict);
    dataset = compute_partitions(compute);
  }
  return finish(dataset);
}

StageRun StageRunner::load() {
  start();
  if (checkpoint_.finished) {
    lease_->take(stage_.directory);
  }
  const Dataset dataset = mark_as_result(publish_dataset(core_, plan()), stage_);
  if (!checkpoint_.finished) {
    return finish(dataset);
  }
  Lineage& lineage = checkpoint_.earlier->lineage;
  return {dataset, lineage.outcome, std::make_shared<const Sources>(std::move(lineage.sources))};
}

void StageRunner::start() {
  call_.proceed(checkpoint_.reason, checkpoint_.lineage.sources);
  blocks_ = checkpoint_.blocks;
  lease_ = std::make_shared<ReadLease>(core_->options().file_system);
  saver_ = std::make_shared<StageSaver>(core_, board_, stage_, checkpoint_, lease_);
}

Dataset StageRunner::compute_partitions(const ComputeFunction& compute) {
  start();
  DatasetPlan computing = plan();
  computing.on_computed = [this](const EntryPointer& entry) { save(entry); };
  computing.compute = [&](std::size_t partition, PartitionOutput& output) {
    const JobBoard::Inside inside(*board_, stage_.name);
    const RunningStage running(call_);
    compute(partition, output);
  };
  try {
    return mark_as_result(compute_dataset(core_, std::move(computing), options_.control), stage_);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::type_mismatch || !checkpoint_.has_blocks()) {
      throw;
    }
    fail(error, error.what(), "; some partitions came from a checkpoint, so if their data has ",
         "changed, name it in the stage's inputs or give the stage another version");
  }
}

void StageRunner::save(const EntryPointer& entry) {
  SaveHold hold(core_, entry);
  const std::size_t partition = hold.partition();
  SavedBlock described = describe_block(data_of(hold.block())->footer(), partition, 0);
  {
    const std::scoped_lock lock(mutex_);
    blocks_.resize(std::max(blocks_.size(), partition + 1));
    blocks_[partition] = std::move(described);
  }
  saver_->add(std::move(hold), call_.sources());
}

StageRun StageRunner::finish(const Dataset& dataset) {
  const Schema schema = dataset.schema();
  StageRun run{dataset, {}, call_.sources()};
  run.outcome = outcome_of(dataset, schema);
  saver_->commit(schema, run.sources, run.outcome);
  return run;
}

// Checksums cost nothing, but they differ when rows are cut in another way. So rows that turn out
// to be those of the checkpoint which they replace go on being known as those were.
Outcome StageRunner::outcome_of(const Dataset& dataset, const Schema& schema) const {
  const Contents contents = contents_of_blocks(schema, blocks_);
  const std::optional<FinishedStage>& earlier = checkpoint_.earlier;
  if (!earlier ||
      !has_saved_rows(dataset, blocks_, stage_.directory, earlier->manifest, options_.control)) {
    return {contents};
  }
  Outcome outcome = earlier->lineage.outcome;
  outcome.as_in_version_1 = outcome.as_in_version_1 && outcome.contents.cuts == contents.cuts;
  outcome.contents.cuts = contents.cuts;
  return outcome;
}

DatasetPlan StageRunner::plan() const {
  DatasetPlan plan =
      plan_of_saved(core_->options().file_system, stage_.directory, checkpoint_.blocks, lease_);
  const auto [name, replace] = name_for_result(*core_, board_->id(), stage_);
  plan.name = name;
  plan.options.level = options_.level;
  plan.options.replace = replace;
  plan.options.schema = checkpoint_.schema ? checkpoint_.schema : options_.schema;
  return plan;
}

}  // namespace colstash::detail
