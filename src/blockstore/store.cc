#include "colstash/store.h"

#include <utility>

#include "blockstore/core/store_core.h"
#include "blockstore/datasets/dataset_plan.h"
#include "blockstore/datasets/dataset_write.h"
#include "blockstore/read/fetch.h"
#include "blockstore/write/adoption.h"
#include "blockstore/write/block_write.h"
#include "serde/arrow/stream.h"
#include "serde/column/internals.h"

namespace colstash {

using detail::Access;
using detail::fail;
using detail::own_stream;

Store::Store(StoreOptions options)
    : core_(std::make_shared<detail::StoreCore>(std::move(options))) {}

Store::Store(Store&& other) noexcept = default;

Store& Store::operator=(Store&& other) noexcept {
  Store taken(std::move(other));
  core_.swap(taken.core_);
  return *this;
}

Store::~Store() {
  close();
}

const std::shared_ptr<detail::StoreCore>& Store::core() const {
  if (!core_) {
    detail::fail_closed();
  }
  core_->check_open();
  return core_;
}

bool Store::already_put(const BlockId& id) const {
  return core()->cache().history({id}).present;
}

ArrowPutResult Store::put(const BlockId& id, ArrowArrayStream* stream, Level level,
                          const Control& control) {
  OwnedArrowStream owned = own_stream(stream);
  if (already_put(id)) {
    return ArrowPutResult(PutStatus::already_stored);
  }
  ArrowReader reader(std::move(owned));
  Writer output = writer(id, reader.schema(), level, control);
  while (reader.append_to(output.block_writer()) != 0) {
  }
  if (const PutStatus status = output.commit(); status != PutStatus::did_not_fit) {
    return ArrowPutResult(status);
  }
  return ArrowPutResult(std::move(reader).hand_back(std::move(output).take_back()));
}

Writer Store::writer(const BlockId& id, Schema schema, Level level, const Control& control) {
  detail::check_name_and_level(id.dataset, level);
  const detail::CallWatch watch = core()->watch(control);
  return Writer(std::make_unique<detail::BlockWrite>(
      core_, detail::WritePlan{.address = {id}, .level = level}, std::move(schema), watch));
}

PutStatus Store::adopt(const BlockId& id, const ByteSource& source, Level level,
                       const Control& control) {
  detail::check_name_and_level(id.dataset, level);
  const detail::CallWatch watch = core()->watch(control);
  return detail::adopt(core_, {.address = {id}, .level = level}, source, watch);
}

std::optional<Block> Store::get(const BlockId& id) {
  if (auto pin = detail::find_block(core(), {id}, Access::read, false)) {
    core_->read_listeners().tell(pin->entry()->dataset, detail::Learnt::values);
    return detail::block_of(std::move(pin));
  }
  return std::nullopt;
}

Block Store::get_or_compute(const BlockId& id, const std::function<void(PartitionOutput&)>& compute,
                            Level level, const Control& control) {
  detail::check_name_and_level(id.dataset, level);
  const detail::CallWatch watch = core()->watch(control);
  const detail::Recipe recipe{
      .compute = [&](std::size_t /*partition*/, PartitionOutput& output) { compute(output); },
      .on_computed = nullptr};
  return detail::block_of(detail::find_or_compute(
      core_, {.address = {id}, .level = level, .computed = true}, recipe, Access::read, watch));
}

bool Store::contains(const BlockId& id) const {
  return core()->cache().contains({id});
}

bool Store::remove(const BlockId& id) {
  const bool removed = core()->cache().remove(id);
  core_->options().allocator->trim();
  return removed;
}

std::vector<BlockInfo> Store::blocks() const {
  std::vector<BlockInfo> present;
  for (const detail::DatasetPointer& dataset : core()->catalog().datasets()) {
    for (BlockInfo& block : core_->catalog().blocks(*dataset, false)) {
      present.push_back(std::move(block));
    }
  }
  return present;
}

Dataset Store::dataset(std::string name, std::size_t partitions, ComputeFunction compute,
                       DatasetOptions options) {
  if (!compute) {
    fail(ErrorCode::invalid_argument, "the dataset '", name, "' needs a function to compute it");
  }
  detail::check_partitions(name, partitions);
  return detail::publish_dataset(core(), {.name = std::move(name),
                                          .partitions = partitions,
                                          .options = std::move(options),
                                          .compute = std::move(compute)});
}

Dataset Store::persist(std::string name, ArrowArrayStream* stream, PersistOptions options) {
  ArrowReader reader(own_stream(stream));
  DatasetWriter output = dataset_writer(std::move(name), reader.schema(), std::move(options));
  output.append_arrow(reader);
  return output.commit();
}

DatasetWriter Store::dataset_writer(std::string name, Schema schema, PersistOptions options) {
  return detail::Internals::make<DatasetWriter>(std::make_unique<detail::DatasetWrite>(
      core(), std::move(name), std::move(schema), std::move(options), nullptr));
}

std::optional<Dataset> Store::find(std::string_view name) const {
  if (detail::DatasetPointer dataset = core()->catalog().find(name)) {
    return detail::Internals::make<Dataset>(core_, std::move(dataset));
  }
  return std::nullopt;
}

std::vector<Dataset> Store::datasets() const {
  std::vector<Dataset> all;
  for (detail::DatasetPointer& dataset : core()->catalog().datasets()) {
    all.push_back(detail::Internals::make<Dataset>(core_, std::move(dataset)));
  }
  return all;
}

ExecutionMemory Store::execution_memory() {
  return ExecutionMemory(core());
}

std::uint64_t Store::memory_limit() const {
  return core()->ledger().limit();
}

void Store::set_memory_limit(std::uint64_t bytes) {
  if (bytes == 0) {
    fail(ErrorCode::invalid_argument, "the memory limit must be above 0");
  }
  core()->ledger().budget().set_limit(bytes);
  core_->evictor().enforce_limit(detail::Purpose::lowered_limit);
  core_->options().allocator->trim();
}

std::uint64_t Store::evict(std::uint64_t bytes) {
  const std::uint64_t freed = core()->evictor().evict(bytes);
  core_->options().allocator->trim();
  return freed;
}

std::uint64_t Store::add_listener(Listener listener) {
  if (!listener) {
    fail(ErrorCode::invalid_argument, "the listener is empty");
  }
  return core()->events().add(std::move(listener));
}

void Store::remove_listener(std::uint64_t number) {
  // Even if the store is closed: the thread that closes it may still be waiting for the listener.
  if (core_ && !core_->forked()) {
    core_->events().remove(number);
  }
}

Stats Store::stats() const {
  Stats stats = core()->catalog().stats();
  detail::Ledger& ledger = core_->ledger();
  const detail::SpillDirectory disk = core_->spill_directory();
  stats.memory_used = ledger.budget().used();
  stats.memory_peak = std::max(stats.memory_used, ledger.budget().peak());
  stats.disk_used = disk.used();
  stats.disk_peak = std::max(stats.disk_used, disk.peak());
  stats.memory_limit = ledger.limit();
  stats.execution_memory = ledger.execution;
  stats.overdraft = ledger.budget().overdraft();
  stats.overdraft_peak = ledger.budget().peak_overdraft();
  return stats;
}

void Store::close() {
  if (core_) {
    core_->close();
  }
}

bool Store::closed() const {
  return !core_ || core_->closed();
}

}  // namespace colstash
