#include "blockstore/jobs/file_follower.h"

#include <utility>

#include "blockstore/disk/paths.h"
#include "blockstore/jobs/input_files.h"

namespace colstash::detail {
namespace {

const RunningStage*& innermost() {
  thread_local const RunningStage* stage = nullptr;
  return stage;
}

Source source_at(const std::string& path, const std::string& skipped) {
  try {
    return {Source::Kind::nested_file,
            input_path(path),
            {file_digest(path, skipped).value_or(kNoFile)}};
  } catch (const Error&) {  // The path is empty, or something under it cannot be examined.
    return {Source::Kind::nested_file, ""};
  }
}

}  // namespace

RunningStage::RunningStage(const JobHistory::Call& call)
    : call_(call), outer_(std::exchange(innermost(), this)) {}

RunningStage::~RunningStage() {
  innermost() = outer_;
}

FileFollower RunningStage::file_follower() {
  if (innermost() == nullptr) {
    fail(ErrorCode::invalid_argument, "this thread is not running the function of a stage");
  }
  const JobHistory::Call& call = innermost()->call_;
  return [history = call.history(), stage = call.stage().name,
          skipped = std::string(parent_path(call.stage().directory))](const std::string& path) {
    history->note_file(stage, source_at(path, skipped));
  };
}

}  // namespace colstash::detail
