#include "serde/read/condition_tree.h"

#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>

#include "colstash/error.h"
#include "colstash/limits.h"

namespace colstash {
namespace detail {
namespace {

// The groups that this one lets go of wait in a list, so that a chain takes no stack to delete.
void delete_group(ConditionGroup* group) noexcept {
  thread_local ConditionGroup* waiting = nullptr;
  thread_local bool deleting = false;
  group->next_to_delete = std::exchange(waiting, group);
  if (std::exchange(deleting, true)) {
    return;
  }
  while (waiting != nullptr) {
    delete std::exchange(waiting, waiting->next_to_delete);
  }
  deleting = false;
}

bool continues_chain(const ConditionGroup& outer, const ConditionGroup* inner) {
  return inner != nullptr && inner->op == outer.op && outer.op != Op::none_of;
}

void measure(ConditionGroup& group) {
  for (const Condition& condition : group.conditions) {
    const ConditionGroup* inner = ConditionGroup::of(condition);
    const std::size_t below = inner != nullptr ? inner->depth : 0;
    const bool same_level = continues_chain(group, inner) && group.conditions.size() > 1;
    group.depth = std::max(group.depth, same_level ? below : below + 1);
    group.tests += inner != nullptr ? std::max<std::size_t>(inner->tests, 1) : 1;
  }
  if (group.depth > limits::kConditionDepth) {
    fail(ErrorCode::limit_exceeded, "a condition is nested more than ", limits::kConditionDepth,
         " levels deep");
  }
  if (group.tests > limits::kConditionTests) {
    fail(ErrorCode::limit_exceeded, "a condition has more than ", limits::kConditionTests,
         " tests");
  }
}

void visit(const Condition& condition, const std::function<void(const Condition&)>& use) {
  if (const ConditionGroup* group = ConditionGroup::of(condition)) {
    for (const Condition* member : group->members()) {
      visit(*member, use);
    }
  } else {
    use(condition);
  }
}

Condition replaced(const Condition& condition, bool negated, const TestReplacer& replace) {
  const ConditionGroup* group = ConditionGroup::of(condition);
  if (group == nullptr) {
    return replace(condition, negated);
  }
  std::vector<Condition> members;
  for (const Condition* member : group->members()) {
    members.push_back(replaced(*member, negated != (group->op == Op::none_of), replace));
  }
  return {group->op, std::move(members)};
}

}  // namespace

std::vector<const Condition*> ConditionGroup::members() const {
  std::vector<const Condition*> found;
  std::vector<const Condition*> pending;
  const auto open = [&](const ConditionGroup& group) {
    for (const Condition& condition : std::views::reverse(group.conditions)) {
      pending.push_back(&condition);
    }
  };
  open(*this);
  while (!pending.empty()) {
    const Condition* next = pending.back();
    pending.pop_back();
    if (continues_chain(*this, of(*next))) {
      open(*of(*next));
    } else {
      found.push_back(next);
    }
  }
  return found;
}

void for_each_test(const Filter& filter, const std::function<void(const Condition&)>& use) {
  for (const Condition& condition : filter) {
    visit(condition, use);
  }
}

Filter with_tests_replaced(const Filter& filter, const TestReplacer& replace) {
  Filter result;
  for (const Condition& condition : filter) {
    result.push_back(replaced(condition, false, replace));
  }
  return result;
}

void FilterBuilder::add(Condition condition) {
  while (!open_.empty()) {
    OpenJoin& join = open_.back();
    join.conditions.push_back(std::move(condition));
    if (join.conditions.size() < join.count) {
      return;
    }
    condition = Condition(join.op, std::move(join.conditions));
    open_.pop_back();
  }
  filter_.push_back(std::move(condition));
}

void FilterBuilder::add_join(Op op, std::size_t count) {
  if (count == 0) {
    add(Condition(op, {}));
  } else {
    open_.push_back({op, count});
  }
}

Filter FilterBuilder::finish() {
  if (!open_.empty()) {
    fail(ErrorCode::invalid_argument, "the filter ends after ", open_.back().conditions.size(),
         " of the ", open_.back().count, " conditions of a join");
  }
  return std::move(filter_);
}

}  // namespace detail

Condition::Condition(Op join, std::vector<Condition> conditions) : op(join) {
  if (!detail::is_join(join)) {
    detail::fail(ErrorCode::invalid_argument, "only all_of, any_of and none_of join conditions");
  }
  detail::ConditionGroup group{.op = join, .conditions = std::move(conditions)};
  detail::measure(group);
  group_.reset(new detail::ConditionGroup(std::move(group)), detail::delete_group);
}

}  // namespace colstash
