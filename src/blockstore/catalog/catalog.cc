#include "blockstore/catalog/catalog.h"

#include <algorithm>
#include <utility>

namespace colstash::detail {

using Stage = DatasetState::Stage;

DatasetPointer Catalog::draft(std::string name, DatasetOptions options, std::size_t partitions,
                              std::shared_ptr<const Recipe> recipe) {
  auto dataset = std::make_shared<DatasetState>(std::move(name), options.level, false);
  const Index::Lock lock(index_);
  dataset->replaces = options.replace;
  dataset->partitions = partitions;
  dataset->recipe = std::move(recipe);
  if (options.schema) {
    dataset->types.schema = std::make_shared<const Schema>(std::move(*options.schema));
  } else {
    dataset->types.inferred.emplace();
  }
  check_name(*dataset);
  index_.datasets.insert(dataset);
  return dataset;
}

void Catalog::widen(DatasetState& dataset, Schema schema) {
  auto wide = std::make_shared<const Schema>(std::move(schema));
  const Index::Lock lock(index_);
  dataset.types.schema.swap(wide);
}

void Catalog::forget_recipe(DatasetState& dataset) {
  const Index::Lock lock(index_, Events::deliver);
  const std::vector<EntryPointer> entries = dataset.entries_in_order();
  index_.discard(std::move(dataset.recipe));
  for (const EntryPointer& entry : entries) {
    const Residency::Change cost_changes(index_.residency, *entry);
  }
}

void Catalog::set_lender(DatasetState& dataset, Lender lender, bool schema_is_final,
                         std::size_t first_appended) {
  auto shared = std::make_shared<const Lender>(std::move(lender));
  const Index::Lock lock(index_);
  dataset.lender = std::move(shared);
  dataset.types.is_final = schema_is_final;
  dataset.first_appended = first_appended;
}

std::shared_ptr<const SharedFiles> Catalog::share(DatasetState& dataset,
                                                  std::shared_ptr<const SharedFiles> files) {
  const Index::Lock lock(index_);
  index_.check_open();
  if (dataset.shared == files->earlier) {
    dataset.shared.swap(files);
  }
  index_.discard(std::move(files));
  return dataset.shared;
}

void Catalog::keep(DatasetState& dataset, std::shared_ptr<const JudgedText> judged) {
  const Index::Lock lock(index_);
  dataset.judged_text.swap(judged);
}

void Catalog::publish(const DatasetPointer& dataset) {
  const Index::Lock lock(index_, Events::deliver);
  check_name(*dataset);
  if (const auto old = index_.names.find(dataset->name); old != index_.names.end()) {
    index_.retire(old->second);
  }
  const std::vector<EntryPointer> entries = dataset->entries_in_order();
  index_.names.emplace(dataset->name, dataset);
  dataset->stage = Stage::published;
  for (const EntryPointer& entry : entries) {
    if (entry->data && !entry->listed) {
      const Residency::Change becomes_evictable(index_.residency, *entry);
    }
    if (entry->present()) {
      index_.announce_stored(*entry);
    }
  }
}

bool Catalog::append(const DatasetPointer& dataset, const DatasetPointer& draft,
                     Addition addition) {
  const Index::Lock lock(index_, Events::deliver);
  check_alive(*dataset);
  if (dataset->partitions != addition.after) {
    return false;
  }
  // What can fail comes before the dataset changes.
  std::vector<std::pair<EntryPointer, EntryPointer>> moves;
  decltype(dataset->entries) entries;
  for (const EntryPointer& from : draft->entries_in_order()) {
    if (!from->present()) {
      fail(ErrorCode::lost, "rows for '", dataset->name, "' were lost before they were appended");
    }
    if (from->rows != 0) {
      const auto to = std::make_shared<BlockEntry>(dataset, addition.after + moves.size());
      entries.emplace(to->partition, to);
      moves.emplace_back(from, to);
    }
  }
  dataset->entries.merge(entries);

  dataset->first_appended = std::min(dataset->first_appended, addition.after);
  dataset->partitions += moves.size();
  dataset->types.with_appends.swap(addition.schema);
  dataset->types.valued.swap(addition.valued);
  dataset->usage.spills += draft->usage.spills;
  dataset->usage.evictions += draft->usage.evictions;
  for (const auto& [from, to] : moves) {
    take_block(*from, *to);
  }
  index_.retire(draft);
  for (const auto& [from, to] : moves) {
    index_.announce_stored(*to);
  }
  return true;
}

void Catalog::take_block(BlockEntry& from, BlockEntry& to) {
  const Residency::Change change(index_.residency, to);
  to.make(from.data ? Move::store_in_memory : Move::store_on_disk);
  to.data = from.data;
  to.file = from.file;
  to.charge = std::move(from.charge);
  to.rows = from.rows;
  to.level = from.level;
  to.spilled_early = from.spilled_early;
  index_.residency.record_write(to, true);
}

void Catalog::retire(const DatasetPointer& dataset) {
  const Index::Lock lock(index_, Events::deliver);
  index_.retire(dataset);
}

void Catalog::lease(DatasetState& dataset) {
  const Index::Lock lock(index_);
  check_alive(dataset);
  ++dataset.leases;
}

void Catalog::end_lease(const DatasetPointer& dataset) {
  const Index::Lock lock(index_, Events::deliver);
  index_.end_lease(dataset);
}

void Catalog::close() {
  const Index::Lock lock(index_, Events::deliver);
  index_.close();
}

bool Catalog::name_is_taken(const BlockAddress& address) const {
  const Index::Lock lock(index_);
  const DatasetState* owner = index_.named(address.id.dataset);
  if (owner == nullptr) {
    return false;
  }
  const DatasetPointer& own = address.dataset;
  return own ? own->stage == Stage::draft && !own->replaces : !owner->loose;
}

DatasetPointer Catalog::find(std::string_view name) const {
  const Index::Lock lock(index_);
  const auto found = index_.names.find(name);
  return found == index_.names.end() ? nullptr : found->second;
}

std::vector<DatasetPointer> Catalog::datasets() const {
  std::vector<DatasetPointer> published;
  {
    const Index::Lock lock(index_);
    for (const auto& [name, dataset] : index_.names) {
      published.push_back(dataset);
    }
  }
  std::ranges::sort(published, {}, &DatasetState::name);
  return published;
}

DatasetView Catalog::view(const DatasetState& dataset) const {
  const Index::Lock lock(index_);
  return {.partitions = dataset.partitions,
          .first_appended = dataset.first_appended,
          .every_partition_seen = dataset.entries.size() == dataset.partitions,
          .schema = dataset.types.with_appends ? dataset.types.with_appends : dataset.types.schema,
          .schema_before_appends = dataset.types.schema,
          .valued = dataset.types.valued,
          .judged_text = dataset.judged_text,
          .inferred = dataset.types.inferred.has_value(),
          .types_have_differed = dataset.types.have_differed,
          .recipe = dataset.recipe,
          .lender = dataset.lender,
          .shared = dataset.shared,
          .usage = dataset.usage,
          .bytes = dataset.bytes};
}

std::vector<BlockInfo> Catalog::blocks(const DatasetState& dataset, bool with_absent) const {
  const Index::Lock lock(index_);
  std::vector<BlockInfo> infos;
  const Recipe* recipe = dataset.recipe.get();
  const auto add_unseen_before = [&](std::size_t end) {
    while (with_absent && !dataset.loose && infos.size() < end) {
      const auto rows = recipe != nullptr ? recipe->rows_of(infos.size()) : std::nullopt;
      infos.push_back(
          {.id = {dataset.name, infos.size()}, .level = dataset.level, .rows = rows.value_or(0)});
    }
  };
  for (const EntryPointer& entry : dataset.entries_in_order()) {
    add_unseen_before(entry->partition);
    if (with_absent || entry->present()) {
      infos.push_back(entry->info());
    }
  }
  add_unseen_before(dataset.partitions);
  return infos;
}

std::shared_ptr<const std::vector<std::uint64_t>> Catalog::first_rows(DatasetState& dataset) {
  const Index::Lock lock(index_);
  if (!dataset.first_rows || dataset.entries.contains(dataset.first_rows->size() - 1)) {
    std::vector<std::uint64_t> rows =
        dataset.first_rows ? *dataset.first_rows : std::vector<std::uint64_t>{0};
    for (auto next = dataset.entries.find(rows.size() - 1); next != dataset.entries.end();
         next = dataset.entries.find(rows.size() - 1)) {
      rows.push_back(rows.back() + next->second->rows);
    }
    dataset.first_rows = std::make_shared<const std::vector<std::uint64_t>>(std::move(rows));
  }
  return dataset.first_rows;
}

Stats Catalog::stats() const {
  const Index::Lock lock(index_);
  Stats stats;
  static_cast<Usage&>(stats) = index_.totals;
  for (const auto& [name, dataset] : index_.names) {
    stats.datasets.emplace(name, dataset->usage);
    stats.blocks += dataset->usage.blocks;
  }
  return stats;
}

void Catalog::check_alive(const DatasetState& dataset) const {
  index_.check_open();
  if (dataset.stage == Stage::retired) {
    fail(ErrorCode::not_found, "the dataset '", dataset.name,
         "' has been unpersisted or replaced; look it up again, or persist it again");
  }
}

void Catalog::check_name(const DatasetState& draft) const {
  index_.check_open();
  if (!draft.replaces && index_.names.contains(draft.name)) {
    fail_name_taken(draft.name);
  }
}

void fail_name_taken(const std::string& name) {
  fail(ErrorCode::already_exists, "there is already a dataset named '", name,
       "'; unpersist it, or ask to replace it");
}

}  // namespace colstash::detail
