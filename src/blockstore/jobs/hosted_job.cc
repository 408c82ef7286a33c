#include "blockstore/jobs/hosted_job.h"

#include <utility>

namespace colstash::detail {
namespace {

Stage describe(const std::string& name, const HostedStageOptions& options) {
  KnownDatasets none;
  Stage stage("", name, {}, {.version = options.version, .fingerprint = options.fingerprint}, none);
  if (options.inputs) {
    stage.name_inputs(*options.inputs);
  }
  return stage;
}

Lineage parse(const std::vector<std::byte>& lineage) {
  return lineage_of({.lineage = lineage});
}

}  // namespace

HostedStage::HostedStage(std::shared_ptr<HostedJob> job, const std::string& name,
                         const HostedStageOptions& options)
    : job_(std::move(job)),
      stage_(describe(name, options)),
      call_(job_->history_, stage_, options.asker,
            CallWatch(job_->lifetime_, job_->computations_, {}, 0)) {}

bool HostedStage::reuse(const FileDigest& digest_of) {
  std::unique_lock lock(job_->mutex_);
  const auto entry = job_->returned_.find(stage_.name);
  if (entry == job_->returned_.end()) {
    return false;
  }
  const HostedJob::Returned returned = entry->second;
  lock.unlock();
  stage_.digest_of_file = digest_of;
  if (call_.change_since(returned.began, returned.lineage.sources)) {
    return false;
  }
  call_.finish(returned.lineage.outcome, returned.lineage.sources);
  return true;
}

Change HostedStage::change_since(const std::vector<std::byte>& lineage,
                                 const FileDigest& digest_of) {
  stage_.digest_of_file = digest_of;
  return call_.change_since(parse(lineage).sources, Aspect::rows);
}

void HostedStage::load(const std::vector<std::byte>& lineage) {
  record(parse(lineage));
}

void HostedStage::compute(const std::string& reason) {
  call_.proceed(reason, {});
}

void HostedStage::note_file(const std::string& path, std::uint64_t digest) {
  if (stage_.dependence != Dependence::named) {
    job_->history_.note_file(stage_.name, {Source::Kind::nested_file, path, {digest}});
  }
}

void HostedStage::note_stage(const std::string& name, std::uint64_t rows) {
  if (name != stage_.name) {
    job_->history_.note_file(stage_.name, {Source::Kind::meanwhile, name, {rows}});
  }
}

std::vector<std::byte> HostedStage::finish(std::uint64_t rows) {
  const Lineage lineage{.sources = *call_.sources(), .outcome = {{rows}}};
  record(lineage);
  return lineage_bytes(lineage);
}

void HostedStage::record(const Lineage& lineage) {
  call_.finish(lineage.outcome, lineage.sources);
  const std::scoped_lock lock(job_->mutex_);
  job_->returned_.insert_or_assign(stage_.name, HostedJob::Returned{lineage, call_.began()});
}

}  // namespace colstash::detail
