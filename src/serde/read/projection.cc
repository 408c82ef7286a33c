#include "serde/read/projection.h"

#include <algorithm>
#include <span>

#include "colstash/error.h"
#include "serde/schema/column_lookup.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

using Step = ReadPlan::Step;

// The columns of a union whose records all have one type may be asked for by that type's names.
const Schema& projected_from(const Schema& stored, const std::vector<std::size_t>& live,
                             const std::vector<std::string>& columns) {
  const auto is_own_name = [](const std::string& name) { return dotted_name(name) != "value"; };
  if (live.size() == 1 && is_table(stored.children[live[0]]) &&
      std::ranges::any_of(columns, is_own_name)) {
    return stored.children[live[0]];
  }
  return stored;
}

// `field` with nothing but what `positions` lead through and to.
Field pruned(const Field& field, std::span<const std::size_t> positions) {
  if (positions.empty()) {
    return field;
  }
  return {.name = field.name,
          .type = Type::record,
          .nullable = field.nullable,
          .children = {pruned(field.children[positions[0]], positions.subspan(1))},
          .record_name = field.record_name};
}

// A union's null is a null of its first alternative.
void allow_nulls(Field& field) {
  field.nullable = true;
  if (is_union(field) && !field.children.empty()) {
    allow_nulls(field.children[0]);
  }
}

// The field within so many pruned records, as a column.
Field lifted(const Field& field, std::size_t depth) {
  if (depth == 0) {
    return field;
  }
  Field column = lifted(field.children[0], depth - 1);
  if (field.nullable) {
    allow_nulls(column);
  }
  return column;
}

// Turns a plan that reads so many pruned records into one that reads the field within them.
void lift(ReadPlan& plan, std::size_t depth) {
  if (depth == 0 || plan.step == Step::absent) {
    return;
  }
  if (plan.step != Step::decode && plan.step != Step::only_child) {
    fail(ErrorCode::type_mismatch, "field '", plan.wanted->name, "' is stored as ",
         brief_type_text(*plan.stored), ", whose fields cannot be read apart");
  }
  lift(plan.children[0], plan.step == Step::decode ? depth - 1 : depth);
  plan.step = plan.children[0].step == Step::absent ? Step::absent : Step::only_child;
}

}  // namespace

Projection::Projection(const Schema& stored, const std::vector<std::size_t>& live,
                       const ScanOptions& options) {
  if (options.as) {
    check_schema(*options.as);
  }
  if (!options.columns) {
    wanted_ = options.as ? *options.as : table_schema(stored);
    return;
  }
  const Schema& source = options.as ? *options.as : projected_from(stored, live, *options.columns);
  project(source, *options.columns);
  // So that its fields match by the same rules as without the projection. The batches have no such
  // name: some columns of a record are not that record.
  if (options.as && is_table(source) && !options.columns->empty()) {
    wanted_.record_name = source.record_name;
  }
}

void Projection::project(const Schema& source, const std::vector<std::string>& columns) {
  ColumnLookup lookup(source);
  const Schema& table = lookup.table();
  wanted_ = {.type = Type::record};
  Schema batches{.type = Type::record, .metadata = table.metadata};
  for (const std::string& name : columns) {
    const std::vector<std::size_t> positions = lookup.positions(name);
    const auto below = std::span(positions).subspan(1);
    wanted_.children.push_back(pruned(table.children[positions[0]], below));
    batches.children.push_back(lifted(wanted_.children.back(), below.size()));
    batches.children.back().name = dotted_name(name);
    depths_.push_back(below.size());
  }
  batches_ = std::move(batches);
}

void Projection::code_text(const ColumnNames& names) {
  if (names.empty()) {
    return;
  }
  Schema batches = schema();
  use_dictionaries(names, batches);
  for (std::size_t i = 0; i < batches.children.size(); ++i) {
    Field* wanted = &wanted_.children[i];
    for (std::size_t depth = depths_.empty() ? 0 : depths_[i]; depth != 0; --depth) {
      wanted = &wanted->children.front();
    }
    if (wanted->type != batches.children[i].type) {
      wanted->type = batches.children[i].type;
      wanted->children = batches.children[i].children;
    }
  }
  batches.record_name.clear();  // its fields are no longer those of the class
  batches_ = std::move(batches);
}

ReadPlan Projection::plan(const Schema& stored, const std::vector<std::size_t>& live,
                          const std::vector<bool>* blank) const {
  ReadPlan plan = plan_records(stored, live, wanted_, blank);
  ReadPlan* table = &plan;
  while (table->step == Step::only_child || table->step == Step::look_up) {
    table = &table->children.front();
  }
  for (std::size_t i = 0; i < std::min(depths_.size(), table->children.size()); ++i) {
    lift(table->children[i], depths_[i]);
  }
  return plan;
}

}  // namespace colstash::detail
