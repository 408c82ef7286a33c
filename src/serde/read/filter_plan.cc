#include "serde/read/filter_plan.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "serde/read/condition_tree.h"
#include "serde/schema/column_lookup.h"

namespace colstash::detail {
namespace {

FilterNode node_of(ColumnTest test) {
  if (test.predicate.is_constant()) {
    return {.any = !test.predicate.matches_null()};
  }
  return {.test = std::make_unique<ColumnTest>(std::move(test))};
}

// All that can be asked of a record is whether it is null.
void leave_out_fields(ReadPlan& plan) {
  if (plan.step == ReadPlan::Step::only_child) {
    leave_out_fields(plan.children.front());
  } else if (plan.stored->type == Type::record) {
    plan.children.clear();
  }
}

// Gathers the children of one join. A column's test takes the place where it was first named.
class Join {
 public:
  explicit Join(bool any) : any_(any) {}

  void add(FilterNode node) {
    if (!node.test && node.any == any_) {
      for (FilterNode& child : node.children) {
        add(std::move(child));
      }
    } else if (!node.test || node.test->by_category) {
      slots_.push_back({.node = std::move(node)});
    } else {
      const auto [position, is_new] = positions_.emplace(node.test->column, slots_.size());
      if (is_new) {
        slots_.push_back({.column = node.test->column});
      }
      slots_[position->second].predicates.push_back(std::move(node.test->predicate));
    }
  }

  FilterNode finish() {
    FilterNode join{.any = any_};
    for (Slot& slot : slots_) {
      FilterNode child = node_in(slot);
      if (child.test || !child.children.empty()) {
        join.children.push_back(std::move(child));
      } else if (child.any != any_) {
        return child;  // a constant that settles the join
      }
    }
    return join.children.size() == 1 ? std::move(join.children.front()) : std::move(join);
  }

 private:
  // A node, or the predicates of one column.
  struct Slot {
    FilterNode node{};
    const NamedColumn* column = nullptr;
    std::vector<Predicate> predicates{};
  };

  FilterNode node_in(Slot& slot) const {
    if (slot.column == nullptr) {
      return std::move(slot.node);
    }
    return node_of({slot.column, slot.predicates.size() == 1
                                     ? std::move(slot.predicates.front())
                                     : Predicate::joined(std::move(slot.predicates), any_)});
  }

  bool any_;
  std::vector<Slot> slots_;
  std::unordered_map<const NamedColumn*, std::size_t> positions_;
};

class Planner {
 public:
  Planner(const Schema& stored, const std::vector<std::size_t>& live)
      : stored_(stored), live_(live), lookup_(stored) {}

  FilterPlan plan(const Filter& filter) {
    Join all(false);
    for (const Condition& condition : filter) {
      all.add(bind(condition, false));
    }
    return {std::move(columns_), all.finish()};
  }

 private:
  // Keeps the rows where the condition is true or, if `negated`, false.
  FilterNode bind(const Condition& condition, bool negated) {
    const ConditionGroup* group = ConditionGroup::of(condition);
    if (group == nullptr) {
      const NamedColumn& column = find(condition.column);
      return condition.op == Op::between ? bind_between(condition, column, negated)
                                         : bind_test(condition, column, negated);
    }
    negated = negated != (group->op == Op::none_of);
    Join join((group->op != Op::all_of) != negated);
    for (const Condition* member : group->members()) {
      join.add(bind(*member, negated));
    }
    return join.finish();
  }

  static FilterNode bind_between(const Condition& test, const NamedColumn& column, bool negated) {
    check_operands(test);
    Join ends(negated);
    ends.add(bind_test({test.column, Op::greater_equal, test.operands[0]}, column, negated));
    ends.add(bind_test({test.column, Op::less_equal, test.operands[1]}, column, negated));
    return ends.finish();
  }

  static FilterNode bind_test(const Condition& test, const NamedColumn& column, bool negated) {
    const Field& field = *column.field;
    Predicate predicate(test, field, negated);
    if (CategoryTest::suits(test, field)) {
      return node_of({&column, Predicate({test.column, Op::is_not_null}, field),
                      CategoryTest(test, field, negated)});
    }
    return node_of({&column, std::move(predicate)});
  }

  // Several names may mean one field.
  const NamedColumn& find(const std::string& name) {
    const NamedColumn*& named = by_name_[name];
    if (named == nullptr) {
      auto column = std::make_unique<NamedColumn>(
          is_table(stored_) ? plan_column(lookup_, name, Dictionaries::kept)
                            : plan_column(stored_, live_, name, Dictionaries::kept));
      leave_out_fields(column->plan);
      named = by_field_.emplace(column->field, column.get()).first->second;
      columns_.push_back(std::move(column));
    }
    return *named;
  }

  const Schema& stored_;
  const std::vector<std::size_t>& live_;
  ColumnLookup lookup_;
  std::vector<std::unique_ptr<NamedColumn>> columns_;
  std::unordered_map<std::string_view, const NamedColumn*> by_name_;
  std::unordered_map<const Field*, const NamedColumn*> by_field_;
};

}  // namespace

FilterPlan plan_filter(const Schema& stored, const std::vector<std::size_t>& live,
                       const Filter& filter) {
  return Planner(stored, live).plan(filter);
}

}  // namespace colstash::detail
