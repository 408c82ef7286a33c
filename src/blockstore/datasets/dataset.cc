#include "colstash/dataset.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "blockstore/core/store_core.h"
#include "blockstore/read/dataset_read.h"
#include "blockstore/read/dataset_scan.h"
#include "blockstore/read/dataset_take.h"
#include "serde/read/aggregate.h"
#include "serde/read/batch_source.h"
#include "serde/read/narrow_block.h"
#include "serde/schema/column_lookup.h"
#include "serde/schema/types.h"

namespace colstash {
namespace {

using detail::Access;
using detail::Aggregate;
using detail::CallWatch;
using detail::DatasetRead;

constexpr std::size_t kChunksBetweenChecks = 256;

// Calls `use` on the block, in slices between which the call can be cancelled.
void for_each_slice(const Block& block, const CallWatch& watch,
                    const std::function<void(const Block&)>& use) {
  for (std::size_t begin = 0; begin < block.chunk_count(); begin += kChunksBetweenChecks) {
    if (begin != 0) {
      watch.check();
    }
    use(block.slice(begin, std::min(block.chunk_count(), begin + kChunksBetweenChecks)));
  }
}

// Merges in the order of the partitions, so that a sum of floats does not depend on the threads.
class OrderedTotal {
 public:
  explicit OrderedTotal(Aggregate empty) : total_(std::move(empty)) {}

  void add(std::size_t partition, Aggregate part) {
    const std::lock_guard lock(mutex_);
    waiting_.emplace(partition, std::move(part));
    while (const auto next = waiting_.extract(merged_)) {
      total_.merge(next.mapped());
      ++merged_;
    }
  }
  Scalar result() const { return total_.result(); }

 private:
  std::mutex mutex_;
  Aggregate total_;
  std::map<std::size_t, Aggregate> waiting_;
  std::size_t merged_ = 0;
};

// With `guessed` types, a block that they do not suit makes the result nothing.
std::optional<Scalar> aggregate_as(const DatasetRead& read, const Aggregate& empty,
                                   const Schema& schema, const ScanOptions& options, bool guessed) {
  const Access access = detail::access_for(schema, options);
  OrderedTotal total(empty);
  std::atomic<bool> outgrown = false;
  read.core().workers().run(read.partitions(), read.watch(),
                            [&](std::size_t partition, const CallWatch& watch) {
                              read.read(partition, access, watch, [&](const Block& block) {
                                Aggregate part = empty;
                                try {
                                  const bool narrow = block.schema() != schema;
                                  for_each_slice(block, watch, [&](const Block& slice) {
                                    narrow ? part.add_widening(slice) : part.add(slice);
                                  });
                                } catch (const Error& error) {
                                  if (!guessed || error.code() != ErrorCode::type_mismatch) {
                                    throw;
                                  }
                                  outgrown = true;
                                }
                                total.add(partition, std::move(part));
                              });
                            });
  read.watch().check();
  return outgrown ? std::nullopt : std::optional(total.result());
}

// Most datasets have the types of their first partition, so one pass is tried with those. It
// computes every partition, and so shows whether they were right.
std::optional<Scalar> aggregate_by_guess(const DatasetRead& read, Aggregate::Kind kind,
                                         const std::string& column, const Filter& filter) {
  const Schema guess = read.first_schema();
  std::optional<Aggregate> empty;
  try {
    empty.emplace(kind, guess, column, filter);
  } catch (const Error&) {
    return std::nullopt;  // a later partition may have the column
  }
  const ScanOptions options{.columns = {{column}}, .filter = filter};
  std::optional<Scalar> result = aggregate_as(read, *empty, guess, options, true);
  const Schema schema = read.schema(false);
  const bool right = detail::scan_schema(schema, options).children ==
                         detail::scan_schema(guess, options).children &&
                     !detail::is_ambiguous(filter, schema) &&
                     !detail::ColumnLookup(schema).is_ambiguous(column);
  return right ? result : std::nullopt;
}

Scalar aggregate(const Dataset& dataset, Aggregate::Kind kind, std::string_view name,
                 const Filter& filter, const Control& control) {
  const std::string column(name);
  std::optional<DatasetRead> read(std::in_place, dataset, control);
  if (read->may_widen()) {
    if (std::optional<Scalar> result = aggregate_by_guess(*read, kind, column, filter)) {
      return std::move(*result);
    }
    read.emplace(dataset, control);  // so that its progress starts again
  }
  const ScanOptions options{.columns = {{column}}, .filter = filter};
  Schema schema = read->schema_for(options, false);
  if (detail::is_union(schema)) {
    schema = read->schema(true);  // the field is in its alternatives, which any block may add to
  }
  return aggregate_as(*read, Aggregate(kind, schema, column, filter), schema, options, false)
      .value();
}

std::uint64_t count_passing(const DatasetRead& read, const Filter& filter) {
  std::atomic<std::uint64_t> total = 0;
  read.core().workers().run(
      read.partitions(), read.watch(), [&](std::size_t partition, const CallWatch& watch) {
        read.read(partition, Access::narrow, watch, [&](const Block& block) {
          std::uint64_t rows = 0;
          const detail::FilteredBlock passing = detail::narrow_filter(block, filter);
          for_each_slice(passing.block, watch,
                         [&](const Block& slice) { rows += slice.count(passing.filter); });
          total += rows;
        });
      });
  read.watch().check();
  return total;
}

// A borrowed dataset learns of a partition only when it needs to.
void find_lent(const Dataset& dataset) {
  if (detail::core_of(dataset)->view(*detail::state_of(dataset)).lender) {
    DatasetRead(dataset, {}).find_lent();
  }
}

}  // namespace

Dataset::Dataset(std::shared_ptr<detail::StoreCore> core,
                 std::shared_ptr<detail::DatasetState> state)
    : core_(std::move(core)), state_(std::move(state)) {}

const std::string& Dataset::name() const {
  return state_->name;
}

Level Dataset::level() const {
  return state_->level;
}

std::size_t Dataset::partitions() const {
  return detail::view_of(*this).partitions;
}

Schema Dataset::schema(const Control& control) const {
  return DatasetRead(*this, control).schema(true);
}

std::optional<Schema> Dataset::known_schema() const {
  return detail::known_schema(core_, state_, detail::view_of(*this));
}

std::uint64_t Dataset::bytes() const {
  find_lent(*this);
  return core_->view(*state_).bytes;
}

std::vector<BlockInfo> Dataset::blocks() const {
  find_lent(*this);
  std::vector<BlockInfo> infos = core_->catalog().blocks(*state_, true);
  if (snapshot_) {
    std::erase_if(
        infos, [&](const BlockInfo& info) { return info.id.partition >= snapshot_->partitions; });
  }
  return infos;
}

Usage Dataset::stats() const {
  return core_->view(*state_).usage;
}

Block Dataset::block(std::size_t partition, const Control& control) const {
  const DatasetRead read(*this, control);
  detail::check_has_partition(*this, read.partitions(), partition);
  return detail::block_of(read.pin_alone(partition));
}

Scan Dataset::scan(const ScanOptions& options, const Control& control) const {
  return detail::scan_dataset(*this, options, control);
}

Scan Dataset::take(std::span<const std::uint64_t> rows, const ScanOptions& options,
                   const Control& control) const {
  return detail::take_rows(*this, rows, options, control);
}

std::uint64_t Dataset::count(const Filter& filter, const Control& control) const {
  const DatasetRead read(*this, control);
  if (filter.empty()) {
    return read.count();
  }
  // While the types may widen, only the pass itself can show which columns there are.
  const std::optional<std::uint64_t> early =
      read.may_widen() ? std::optional(count_passing(read, filter)) : std::nullopt;
  const ScanOptions options{.columns = std::vector<std::string>(), .filter = filter};
  const Schema schema = read.schema_for(options, false);
  detail::scan_schema(schema, options);  // which checks the filter
  if (!early) {
    return count_passing(read, detail::without_ambiguity(filter, schema));
  }
  if (!detail::is_ambiguous(filter, schema)) {
    return *early;
  }
  return count_passing(DatasetRead(*this, control), detail::without_ambiguity(filter, schema));
}

Scalar Dataset::sum(std::string_view column, const Filter& filter, const Control& control) const {
  return aggregate(*this, Aggregate::Kind::sum, column, filter, control);
}

Scalar Dataset::min(std::string_view column, const Filter& filter, const Control& control) const {
  return aggregate(*this, Aggregate::Kind::min, column, filter, control);
}

Scalar Dataset::max(std::string_view column, const Filter& filter, const Control& control) const {
  return aggregate(*this, Aggregate::Kind::max, column, filter, control);
}

std::optional<double> Dataset::mean(std::string_view column, const Filter& filter,
                                    const Control& control) const {
  const Scalar result = aggregate(*this, Aggregate::Kind::mean, column, filter, control);
  return result.is_null() ? std::nullopt : std::optional(result.as_double());
}

void Dataset::unpersist() const {
  core_->check_not_forked();
  core_->catalog().retire(state_);
  core_->options().allocator->trim();
}

}  // namespace colstash
