#include "serde/read/filter_plan.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "serde/schema/field_lookup.h"

namespace colstash::detail {
namespace {

using Conditions = std::vector<const Condition*>;

// In the order in which the filter first names each column.
std::vector<Conditions> by_column(const Filter& filter) {
  std::vector<Conditions> groups;
  std::unordered_map<std::string_view, std::size_t> positions;
  for (const Condition& condition : filter) {
    const auto [position, is_new] = positions.emplace(condition.column, groups.size());
    if (is_new) {
      groups.emplace_back();
    }
    groups[position->second].push_back(&condition);
  }
  return groups;
}

// Joins neighbours, round after round. Adding each to one growing predicate would be quadratic.
Predicate joined(std::vector<Predicate> predicates) {
  for (std::size_t step = 1; step < predicates.size(); step *= 2) {
    for (std::size_t first = 0; first + step < predicates.size(); first += 2 * step) {
      predicates[first].absorb(predicates[first + step]);
    }
  }
  return std::move(predicates[0]);
}

void add_tests(const NamedColumn& column, const Conditions& conditions,
               std::vector<ColumnTest>& tests) {
  const Field& field = *column.field;
  std::vector<Predicate> joinable;
  std::vector<ColumnTest> others;
  for (const Condition* condition : conditions) {
    Predicate predicate(*condition, field);
    if (CategoryTest::suits(*condition, field)) {
      others.push_back({column, Predicate({condition->column, Op::is_not_null}, field),
                        CategoryTest(*condition, field)});
    } else if (predicate.is_joinable()) {
      joinable.push_back(std::move(predicate));
    } else {
      others.push_back({column, std::move(predicate)});
    }
  }
  if (!joinable.empty()) {
    tests.push_back({column, joined(std::move(joinable))});
  }
  std::ranges::move(others, std::back_inserter(tests));
}

// What plan_column() gives, without its search of every name.
NamedColumn plan_table_column(const Schema& table, std::size_t index) {
  const Field& field = table.children[index];
  ReadPlan plan{.step = ReadPlan::Step::only_child, .stored = &table, .wanted = &field};
  plan.children.push_back(plan_as_stored(field));
  plan.children[0].source = index;
  return {&field, std::move(plan)};
}

}  // namespace

std::vector<ColumnTest> plan_filter(const Schema& stored, const std::vector<std::size_t>& live,
                                    const Filter& filter) {
  constexpr std::size_t kSearchesPerIndex = 16;  // about what it costs to build one
  const std::vector<Conditions> groups = by_column(filter);
  std::optional<FieldLookup> lookup;
  if (is_table(stored) && groups.size() > kSearchesPerIndex) {
    lookup.emplace(stored);
  }
  std::vector<ColumnTest> tests;
  for (const Conditions& conditions : groups) {
    const std::string& name = conditions[0]->column;
    add_tests(lookup ? plan_table_column(stored, lookup->at(name))
                     : plan_column(stored, live, name, Dictionaries::kept),
              conditions, tests);
  }
  return tests;
}

}  // namespace colstash::detail
