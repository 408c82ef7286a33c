// A filter, as the tests that a scan makes of stored columns.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "colstash/filter.h"
#include "serde/read/categories.h"
#include "serde/read/predicate.h"
#include "serde/read/read_plan.h"

namespace colstash::detail {

struct ColumnTest {
  const NamedColumn* column;
  Predicate predicate;
  /// If set, it decides among the rows that are not null.
  std::optional<CategoryTest> by_category{};
};

/// A test, or a join of nodes. Negations have been pushed down into the tests, each of which keeps
/// the rows where it is true. So what SQL calls unknown can be taken for false.
struct FilterNode {
  std::unique_ptr<ColumnTest> test{};
  /// Whether any child will do, or all must hold. There may be none.
  bool any = false;
  std::vector<FilterNode> children{};
};

struct FilterPlan {
  std::vector<std::unique_ptr<NamedColumn>> columns;
  FilterNode root;
};

/// The tests of one column within a join become one where they can. Throws if one names no column,
/// or does not suit it. `stored` must outlive the plan.
FilterPlan plan_filter(const Schema& stored, const std::vector<std::size_t>& live,
                       const Filter& filter);

}  // namespace colstash::detail
