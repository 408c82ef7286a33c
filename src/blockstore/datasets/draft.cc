#include "blockstore/datasets/draft.h"

#include <utility>

namespace colstash::detail {

void check_name_and_level(std::string_view name, Level level) {
  constexpr std::size_t kLongestName = 65'536;
  if (name.empty() || name.size() > kLongestName) {
    fail(ErrorCode::invalid_argument, "a dataset's name must have from 1 to ", kLongestName,
         " bytes, not ", name.size());
  }
  level_name(level);
}

void check_partitions(std::string_view name, std::size_t partitions) {
  constexpr std::size_t kMostPartitions = 10'000'000;
  if (partitions > kMostPartitions) {
    fail(ErrorCode::limit_exceeded, "'", name, "' cannot have ", partitions,
         " partitions: the most is ", kMostPartitions);
  }
}

Draft::Draft(std::shared_ptr<StoreCore> core, std::string name, DatasetOptions options,
             std::size_t partitions, std::shared_ptr<const Recipe> recipe)
    : core_(std::move(core)) {
  core_->check_open();
  check_name_and_level(name, options.level);
  if (options.schema) {
    check_schema(*options.schema);
  }
  dataset_ =
      core_->catalog().draft(std::move(name), std::move(options), partitions, std::move(recipe));
}

Draft::~Draft() {
  if (!published_ && !core_->forked()) {
    core_->catalog().retire(dataset_);
    core_->options().allocator->trim();
  }
}

Dataset Draft::publish() {
  core_->check_open();
  core_->catalog().publish(dataset_);
  published_ = true;
  return unpublished();
}

bool Draft::append_to(const DatasetPointer& dataset, Addition addition) {
  core_->check_open();
  published_ = core_->catalog().append(dataset, dataset_, std::move(addition));
  return published_;
}

}  // namespace colstash::detail
