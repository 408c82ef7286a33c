#include "serde/read/narrow_block.h"

#include <algorithm>

#include "serde/block/block_data.h"
#include "serde/read/condition_tree.h"
#include "serde/read/filter_plan.h"
#include "serde/schema/column_lookup.h"
#include "serde/schema/field_lookup.h"
#include "serde/schema/field_path.h"

namespace colstash::detail {
namespace {

void check_children(const Field& stored, const Field& wide, const FieldPath& path,
                    const std::vector<bool>& blank = {}) {
  if (layout_of(stored.type) != layout_of(wide.type) || stored.children == wide.children) {
    return;
  }
  if (stored.type != Type::record) {
    if (layout_of(stored.type) == Layout::list) {
      // A map's key and value may have other names.
      const std::vector<Field>& ours = stored.children[0].children;
      const std::vector<Field>& theirs = wide.children[0].children;
      const bool maps = stored.type == Type::map && wide.type == Type::map;
      check_children(maps ? ours[1] : stored.children[0], maps ? theirs[1] : wide.children[0],
                     path);
    }
    return;
  }
  const FieldLookup fields(wide);
  for (std::size_t i = 0; i < stored.children.size(); ++i) {
    const Field& child = stored.children[i];
    const std::optional<std::size_t> match = fields.find(child.name);
    if (!match) {
      fail(ErrorCode::type_mismatch, "the wider schema lacks ", path.child(child.name).text());
    }
    if (blank.empty() || !blank[i]) {
      check_children(child, wide.children[*match], path.child(child.name));
    }
  }
}

// Whether a test is true of null or, if `negated`, false of it. It may be neither.
bool keeps_null(const Condition& test, bool negated) {
  if (test.op == Op::is_null || (test.op == Op::not_in && test.operands.empty())) {
    return !negated;
  }
  return negated && test.operands.empty();
}

// Replaces the tests whose columns are taken to be null with constants that keep the same rows.
template <class IsNull>
Filter assuming_nulls(const Filter& filter, IsNull is_null) {
  return with_tests_replaced(filter, [&](const Condition& test, bool negated) {
    if (!is_null(test)) {
      return test;
    }
    return Condition(keeps_null(test, negated) != negated ? Op::all_of : Op::any_of, {});
  });
}

bool is_never(const Condition& condition) {
  const ConditionGroup* group = ConditionGroup::of(condition);
  return group != nullptr && group->op == Op::any_of && group->conditions.empty();
}

}  // namespace

std::vector<bool> blank_columns(const Footer& footer, const Schema& schema) {
  const bool table = is_table(schema);
  std::vector<bool> blank(table ? schema.children.size() : 1, true);
  std::size_t left = blank.size();
  for (std::size_t index = 0; left != 0 && index < footer.chunk_count(); ++index) {
    const SegmentEntry chunk = footer.chunk(index);
    const Outline root = footer.outline(chunk, schema);
    for (std::size_t column = 0; column < blank.size(); ++column) {
      if (blank[column] && (table ? root.child(column) : root).nulls() != chunk.rows) {
        blank[column] = false;
        --left;
      }
    }
  }
  return blank;
}

FilteredBlock narrow_filter(const Block& block, const Filter& filter) {
  const Schema& stored = block.schema();
  if (filter.empty() || !(stored.type == Type::record || stored.type == Type::null)) {
    return {block, filter};
  }
  const std::vector<bool> blank = blank_columns(data_of(block)->footer(), stored);
  ColumnLookup columns(stored);
  Filter left = assuming_nulls(filter, [&](const Condition& test) {
    const std::optional<std::size_t> column = columns.find(columns.path(test.column).front());
    return (column && blank[*column]) || columns.lacks(test.column);
  });
  if (std::ranges::any_of(left, is_never)) {
    return {block.slice(0, 0), {}};
  }
  return {block, std::move(left)};
}

Filter stored_conditions(const Schema& stored, const ScanOptions& options) {
  if (!options.widen || !options.as || options.filter.empty()) {
    return options.filter;
  }
  Filter filter = without_ambiguity(options.filter, *options.as);
  if (stored.type != Type::record) {
    return filter;
  }
  ColumnLookup columns(stored);
  Filter lacking;
  filter = assuming_nulls(filter, [&](const Condition& test) {
    const bool lacks = columns.lacks(test.column);
    if (lacks) {
      lacking.push_back(test);
    }
    return lacks;
  });
  plan_filter(*options.as, {}, lacking);  // which checks them
  return filter;
}

bool is_ambiguous(const Filter& filter, const Schema& wide) {
  ColumnLookup columns(wide);
  bool found = false;
  for_each_test(filter, [&](const Condition& test) { found |= columns.is_ambiguous(test.column); });
  return found;
}

Filter without_ambiguity(const Filter& filter, const Schema& wide) {
  ColumnLookup columns(wide);
  const auto names_dotted_column = [&](const Condition& test) {
    return test.column.find('.') != std::string::npos && columns.find(test.column);
  };
  bool found = false;
  for_each_test(filter, [&](const Condition& test) { found |= names_dotted_column(test); });
  if (!found) {
    return filter;
  }
  return with_tests_replaced(filter, [&](Condition test, bool /*negated*/) {
    if (names_dotted_column(test)) {
      test.column = exact_name({test.column});
    }
    return test;
  });
}

void check_keeps_fields(const Block& block, const Schema& wide) {
  check_children(table_schema(block.schema()), table_schema(wide), {},
                 blank_columns(data_of(block)->footer(), block.schema()));
}

void check_widens(const Block& block, const Schema& wide) {
  const Schema stored = table_schema(block.schema());
  Schema changed = table_schema(wide);
  if (stored.children == changed.children) {
    return;
  }
  check_keeps_fields(block, wide);
  const FieldLookup columns(stored);
  std::erase_if(changed.children, [&](const Field& field) {
    const std::optional<std::size_t> column = columns.find(field.name);
    return !column || stored.children[*column] == field;
  });
  Scan scan = block.scan({.as = std::move(changed), .widen = true});
  while (scan.next() != nullptr) {
  }
}

}  // namespace colstash::detail
