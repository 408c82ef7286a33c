#include "blockstore/read/dataset_read.h"

#include <algorithm>
#include <atomic>
#include <limits>

#include "blockstore/read/fetch.h"
#include "serde/read/batch_source.h"
#include "serde/read/narrow_block.h"
#include "serde/schema/column_lookup.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

// A disk that damages every copy must end in an error.
constexpr int kMostFailures = 3;

// A class hierarchy, which is a union that begins with the null pointer, may gain a subclass with
// any block that is computed.
bool may_gain_alternatives(const Field& field) {
  if (field.type == Type::dense_union && !field.children.empty() &&
      field.children[0].type == Type::null) {
    return true;
  }
  return std::ranges::any_of(field.children, may_gain_alternatives);
}

}  // namespace

// The records of a C++ type have one schema.
bool may_widen(const DatasetView& view) {
  return view.inferred && view.recipe && !view.every_partition_seen &&
         (!view.schema || (view.schema->record_name.empty() && !is_union(*view.schema)));
}

void check_has_partition(const Dataset& dataset, std::size_t partitions, std::size_t partition) {
  if (partition >= partitions) {
    fail(ErrorCode::invalid_argument, "the dataset '", dataset.name(), "' has ", partitions,
         " partitions, so there is no partition ", partition);
  }
}

bool suits(const Schema& schema, const ScanOptions& options) {
  try {
    scan_schema(schema, options);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Access access_for(const Schema& schema, const ScanOptions& options) {
  std::size_t wanted = std::numeric_limits<std::size_t>::max();
  if (options.columns) {
    ColumnLookup columns(schema);  // a field of a column's records is less than the column
    wanted = static_cast<std::size_t>(std::ranges::count_if(
        *options.columns, [&](const std::string& name) { return columns.path(name).size() == 1; }));
  } else if (options.as && is_table(*options.as)) {
    wanted = options.as->children.size();
  }
  const bool is_flat = schema.children.empty() && wanted != 0;
  const bool all_columns =
      is_table(schema) ? wanted >= schema.children.size() : is_flat || !options.columns;
  return all_columns && options.filter.empty() && !options.limit ? Access::read : Access::narrow;
}

std::optional<Schema> known_schema(const std::shared_ptr<StoreCore>& core,
                                   const DatasetPointer& dataset, const DatasetView& view) {
  if (!view.types_have_differed) {
    return view.schema && !may_widen(view) ? std::optional(*view.schema) : std::nullopt;
  }
  // The blocks at odds may have been removed since, so those that are there now are asked.
  std::optional<Schema> merged;
  for (const BlockInfo& block : core->catalog().blocks(*dataset, false)) {
    const auto pin = find_block(core, {block.id, dataset}, Access::copy, false);
    if (const auto schema = pin ? schema_to_merge(pin->footer()) : std::nullopt) {
      merged = merged ? merge_block_schema(*merged, block.id, *schema) : *schema;
    }
  }
  return merged;
}

void check_widening(const Dataset& dataset, std::size_t partitions, const CallWatch& watch) {
  if (partitions == 0) {
    return;
  }
  const DatasetRead read(dataset, {});
  const Schema schema = read.schema(false);
  for (std::size_t partition = 0; partition < partitions; ++partition) {
    watch.check();
    read.read(partition, Access::copy, read.watch(), [&](const Block& block) {
      if (block.count() != 0) {
        check_widens(block, schema);
      }
    });
  }
}

DatasetRead::DatasetRead(const Dataset& dataset, const Control& control)
    : DatasetRead(dataset, control, view_of(dataset)) {}

DatasetRead::DatasetRead(const Dataset& dataset, const Control& control, const DatasetView& view)
    : core_(core_of(dataset)),
      dataset_(state_of(dataset)),
      chosen_(Internals::chosen(dataset)),
      snapshot_(view),
      partitions_(chosen_ ? chosen_->size() : view.partitions),
      lender_(view.lender),
      watch_(core_->watch(control, partitions_)) {
  core_->read_listeners().tell(dataset_, Learnt::metadata);
  core_->catalog().lease(*dataset_);
}

DatasetRead::~DatasetRead() {
  if (!core_->forked()) {
    core_->catalog().end_lease(dataset_);
  }
}

BlockAddress DatasetRead::address(std::size_t partition) const {
  return {{dataset_->name, chosen_ ? (*chosen_)[partition] : partition}, dataset_};
}

TextVerdicts DatasetRead::text_verdicts(std::size_t partition) const {
  const std::shared_ptr<const JudgedText> judged = core_->view(*dataset_).judged_text;
  const bool is_its = judged && judged->partition == address(partition).id.partition;
  return is_its ? judged->verdicts : TextVerdicts();
}

void DatasetRead::keep(std::size_t partition, TextVerdicts verdicts) const {
  JudgedText judged{address(partition).id.partition, std::move(verdicts)};
  core_->catalog().keep(*dataset_, std::make_shared<const JudgedText>(std::move(judged)));
}

void DatasetRead::ask_lender(const BlockAddress& address) const {
  if (!lender_ || core_->cache().has_seen(address)) {
    return;
  }
  if (std::optional<PartitionFile> found = (*lender_)(address.id.partition)) {
    // Its owner or the page cache has it in memory, if it is worth that.
    add_file(*core_, address, Level::disk_only, std::move(*found), core_->view(*dataset_).inferred);
  }
}

void DatasetRead::find_lent() const {
  for (std::size_t partition = 0; partition < partitions(); ++partition) {
    ask_lender(address(partition));
  }
}

std::shared_ptr<const Recipe> DatasetRead::recipe(const BlockId& id) const {
  const DatasetView now = view();
  return id.partition < now.first_appended ? now.recipe : nullptr;
}

bool DatasetRead::must_compute(std::size_t partition) const {
  core_->check_open();
  const BlockAddress place = address(partition);
  ask_lender(place);
  return !core_->cache().contains(place) && recipe(place.id);
}

std::optional<std::uint64_t> DatasetRead::declared_rows(std::size_t partition) const {
  const BlockId id = address(partition).id;
  const std::shared_ptr<const Recipe> how = recipe(id);
  return how ? how->rows_of(id.partition) : std::nullopt;
}

std::shared_ptr<const std::vector<std::uint64_t>> DatasetRead::first_rows(std::uint64_t row) const {
  const auto is_enough = [&](const std::vector<std::uint64_t>& rows) {
    return rows.back() > row || rows.size() > partitions();
  };
  auto known = chosen_ ? nullptr : core_->catalog().first_rows(*dataset_);
  if (known && known->size() > partitions() + 1) {  // it has those that were appended since
    known = std::make_shared<const std::vector<std::uint64_t>>(
        known->begin(), known->begin() + static_cast<std::ptrdiff_t>(partitions() + 1));
  }
  if (known && is_enough(*known)) {
    return known;
  }
  std::vector<std::uint64_t> rows = known ? *known : std::vector<std::uint64_t>{0};
  while (!is_enough(rows)) {
    watch_.check();
    const std::size_t partition = rows.size() - 1;
    const auto declared = may_widen() ? std::nullopt : declared_rows(partition);
    rows.push_back(rows.back() + (declared
                                      ? *declared
                                      : pin(partition, Access::metadata, watch_)->footer().rows()));
  }
  return std::make_shared<const std::vector<std::uint64_t>>(std::move(rows));
}

bool DatasetRead::may_widen() const {
  return detail::may_widen(view());
}

Schema DatasetRead::first_schema() const {
  const DatasetView now = view_with_schema();
  return now.schema ? *now.schema : Schema{.type = Type::record};
}

Schema DatasetRead::schema(bool all_alternatives) const {
  const DatasetView now = view_with_schema();
  if (detail::may_widen(now) || (all_alternatives && now.recipe && now.schema &&
                                 !now.every_partition_seen && may_gain_alternatives(*now.schema))) {
    core_->workers().run(partitions(), watch_, [&](std::size_t partition, const CallWatch& watch) {
      if (!core_->cache().has_seen(address(partition))) {
        pin(partition, Access::metadata, watch);
      }
    });
  }
  if (chosen_ && may_widen()) {
    return first_schema();  // which holds every partition that has been seen
  }
  return known_schema(core_, dataset_, view()).value_or(Schema{.type = Type::record});
}

Schema DatasetRead::schema_for(const ScanOptions& options, bool all_alternatives) const {
  Schema found = schema(all_alternatives);
  if (chosen_ && may_widen() && !suits(found, options)) {
    const Dataset whole = snapshot_.applied_to(Internals::make<Dataset>(core_, dataset_));
    return DatasetRead(whole, {}).schema(all_alternatives);
  }
  return found;
}

DatasetView DatasetRead::view_with_schema() const {
  DatasetView now = view();
  for (std::size_t next = 0; !now.schema && now.recipe && next < partitions(); ++next) {
    watch_.check();
    pin(next, Access::metadata, watch_);
    now = view();
  }
  return now;
}

std::shared_ptr<const Pin> DatasetRead::pin(std::size_t partition, Access access,
                                            const CallWatch& watch) const {
  BlockAddress place = address(partition);
  place.room_in_pass = core_->ledger().limit() / std::max<std::size_t>(1, partitions_);
  return pin_at(std::move(place), access, watch);
}

std::shared_ptr<const Pin> DatasetRead::pin_alone(std::size_t partition) const {
  return pin_at(address(partition), Access::read, watch_);
}

std::shared_ptr<const Pin> DatasetRead::pin_at(BlockAddress place, Access access,
                                               const CallWatch& watch) const {
  const WritePlan plan{.address = std::move(place), .level = dataset_->level, .computed = true};
  core_->read_listeners().tell(dataset_,
                               access == Access::metadata ? Learnt::metadata : Learnt::values);
  ask_lender(plan.address);
  if (const std::shared_ptr<const Recipe> how = recipe(plan.address.id)) {
    return find_or_compute(core_, plan, *how, access, watch);
  }
  std::shared_ptr<const Pin> found = find_block(core_, plan.address, access, false);
  if (!found) {
    fail_lost(plan.address.id);
  }
  return found;
}

bool DatasetRead::can_recover(const Pin& pin, int failures) const {
  return pin.superseded() && failures < kMostFailures && !core_->closed() &&
         (recipe(pin.entry()->id()) || core_->cache().contains({pin.entry()->id(), dataset_}));
}

std::shared_ptr<const Pin> DatasetRead::use_block(
    std::size_t partition, Access access, const CallWatch& watch,
    const std::function<void(const Block&)>& use) const {
  for (int failures = 1;; ++failures) {
    std::shared_ptr<const Pin> pinned = pin(partition, access, watch);
    try {
      use(block_of(pinned));
      return pinned;
    } catch (const Error&) {
      if (!can_recover(*pinned, failures)) {
        throw;
      }
    }
  }
}

void DatasetRead::read(std::size_t partition, Access access, const CallWatch& watch,
                       const std::function<void(const Block&)>& use) const {
  const std::shared_ptr<const Pin> pinned = use_block(partition, access, watch, use);
  watch.add(pinned->footer().rows(), pinned->bytes());
  watch.finish_partition();
}

void DatasetRead::look_at(std::size_t partition, Access access, const CallWatch& watch,
                          const std::function<void(const Block&)>& use) const {
  watch.check();
  use_block(partition, access, watch, use);
}

std::uint64_t DatasetRead::count() const {
  std::atomic<std::uint64_t> total = 0;
  const auto add_if_declared = [&](std::size_t partition) {
    const std::optional<std::uint64_t> rows = declared_rows(partition);
    if (rows) {
      total += *rows;
      watch_.finish_partition();
    }
    return rows.has_value();
  };
  read_metadata_unless(add_if_declared, [&](const Block& block) { total += block.count(); });
  return total;
}

void DatasetRead::read_metadata(const std::function<void(const Block&)>& use) const {
  read_metadata_unless([](std::size_t /*partition*/) { return false; }, use);
}

// The partitions are never listed: one put with a huge number gives its dataset that many.
void DatasetRead::read_metadata_unless(const std::function<bool(std::size_t)>& is_settled,
                                       const std::function<void(const Block&)>& use) const {
  std::vector<std::size_t> missing;
  for (std::size_t partition = 0; partition < partitions(); ++partition) {
    if (is_settled(partition)) {
      continue;
    }
    if (must_compute(partition)) {
      missing.push_back(partition);
    } else {
      watch_.check();
      read(partition, Access::metadata, watch_, use);
    }
  }
  core_->workers().run(missing.size(), watch_, [&](std::size_t number, const CallWatch& watch) {
    read(missing[number], Access::metadata, watch, use);
  });
  watch_.check();
}

}  // namespace colstash::detail
