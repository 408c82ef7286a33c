// Conditions that join others: building them, and walking them.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "colstash/filter.h"

namespace colstash::detail {

inline bool is_join(Op op) {
  return op == Op::all_of || op == Op::any_of || op == Op::none_of;
}

/// What a join holds. It never changes, and so is shared. A chain such as `a | b | c` is as many
/// groups deep as it is long, so only members() is safe to recurse on.
struct ConditionGroup {
  /// Null for a test.
  static const ConditionGroup* of(const Condition& condition) { return condition.group_.get(); }

  /// Its conditions, with those of a chain in the place of the chain.
  std::vector<const Condition*> members() const;

  Op op;
  std::vector<Condition> conditions;
  std::size_t depth = 0;
  std::size_t tests = 0;
  ConditionGroup* next_to_delete = nullptr;
};

void for_each_test(const Filter& filter, const std::function<void(const Condition&)>& use);

/// Is told of a test, and whether an odd number of negations lie above it.
using TestReplacer = std::function<Condition(const Condition& test, bool negated)>;
Filter with_tests_replaced(const Filter& filter, const TestReplacer& replace);

/// Makes a filter from a flat list, in which each join comes before its conditions.
class FilterBuilder {
 public:
  void add(Condition condition);
  /// Joins the next `count` conditions.
  void add_join(Op op, std::size_t count);
  /// Throws if a join is still short of conditions.
  Filter finish();

 private:
  struct OpenJoin {
    Op op;
    std::size_t count;
    std::vector<Condition> conditions{};
  };

  Filter filter_;
  std::vector<OpenJoin> open_;
};

}  // namespace colstash::detail
