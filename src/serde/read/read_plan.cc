#include "serde/read/read_plan.h"

#include <algorithm>
#include <span>

#include "colstash/error.h"
#include "serde/schema/field_lookup.h"
#include "serde/schema/field_path.h"
#include "serde/schema/types.h"
#include "serde/schema/wider_type.h"

namespace colstash::detail {
namespace {

using Step = ReadPlan::Step;

constexpr std::string_view kValue = "value";

bool has_child(const Field& field, std::string_view name) {
  return std::ranges::count(field.children, name, &Field::name) != 0;
}

[[noreturn]] void fail_to_match(const Field& stored, const Field& wanted, const FieldPath& path) {
  fail(ErrorCode::type_mismatch, path.text(), " is stored as ", brief_type_text(stored),
       " and cannot be read as ", brief_type_text(wanted));
}

// A time with no zone is a reading of some clock, not an instant; which zone it is changes nothing.
bool same_meaning(const Field& stored, const Field& wanted, bool strict) {
  if (strict && stored.time_zone.empty() != wanted.time_zone.empty()) {
    return false;
  }
  return stored.type == wanted.type && stored.unit == wanted.unit && stored.scale == wanted.scale &&
         stored.precision <= wanted.precision;
}

// Arrow has several spellings of a string or a list, and calls nearly every field nullable. Between
// two named records (`strict`) a difference is instead a change to the program's type.
bool own_types_agree(const Field& stored, const Field& wanted, bool strict) {
  if (layout_of(stored.type) != layout_of(wanted.type) ||
      (strict && (stored.type != wanted.type || stored.nullable != wanted.nullable))) {
    return false;
  }
  switch (layout_of(stored.type)) {
    case Layout::fixed:
      return same_meaning(stored, wanted, strict);
    case Layout::bytes:
    case Layout::list:
      return stored.type == wanted.type ? stored.size == wanted.size : wanted.type != Type::map;
    case Layout::record:
      return stored.record_name.empty() || wanted.record_name.empty() ||
             stored.record_name == wanted.record_name;
    case Layout::dictionary:
      return stored.index_type == wanted.index_type;
    default:
      return true;
  }
}

// Each value is checked as it is converted, so this asks only that the types mean the same and that
// no fraction is cut off.
bool can_convert(const Field& stored, const Field& wanted) {
  if (stored.type == Type::dictionary) {
    return wanted.type == Type::dictionary;
  }
  const std::optional<Field> wide = wider_type(wanted, stored);
  if (!wide || layout_of(wanted.type) != Layout::fixed) {
    return false;
  }
  switch (meaning_of(wanted.type)) {
    case Meaning::integer:
      return meaning_of(stored.type) == Meaning::integer;
    case Meaning::decimal:
      return stored.scale <= wanted.scale;
    default:
      return wide->type == wanted.type && wide->unit == wanted.unit;
  }
}

// Strings have no order of categories, and their entries no fixed size.
bool can_be_coded(const Field& stored, const Field& wanted) {
  return layout_of(stored.type) == Layout::bytes && wanted.type == Type::dictionary &&
         !wanted.ordered && layout_of(wanted.children[0].type) == Layout::bytes &&
         wanted.children[0].type != Type::fixed_binary;
}

struct Rules {
  bool strict = false;
  /// Set to widen: the columns of the stored table that hold no value.
  const std::vector<bool>* blank = nullptr;

  bool widens() const { return !strict && blank != nullptr; }
};

ReadPlan plan_field(const Field& stored, const Field& wanted, const FieldPath& path, Rules rules,
                    bool by_position = false);

// A new optional field of a named record is null. In an unnamed one it is more likely a typing
// slip.
void require_may_be_absent(const Field& stored, const Field& wanted, const Field& child,
                           const FieldPath& path) {
  if (is_union(wanted) || (child.nullable && !wanted.record_name.empty())) {
    return;
  }
  if (wanted.record_name.empty() && path.parent == nullptr) {
    find_column(stored, child.name);
  }
  fail(ErrorCode::type_mismatch, path.child(child.name).text(), " of type ", brief_type_text(child),
       " is not in the stored type ", brief_type_text(stored),
       wanted.record_name.empty() ? "" : "; a new field must be optional");
}

// A column with no value may have been given any type.
bool is_blank(const Field& table, std::size_t column, const Field& wanted, Rules rules) {
  return rules.widens() && is_table(table) && (*rules.blank)[column] &&
         table.children[column] != wanted;
}

void plan_children(ReadPlan& plan, const FieldPath& path, Rules rules, bool by_position) {
  const Field& stored = *plan.stored;
  const Field& wanted = *plan.wanted;
  const bool named = wanted.type == Type::record || is_union(wanted);
  std::optional<FieldLookup> lookup;
  if (named && !by_position && !same_child_names(stored, wanted)) {
    lookup.emplace(stored);
  }

  plan.children.reserve(wanted.children.size());
  for (std::size_t i = 0; i < wanted.children.size(); ++i) {
    const Field& child = wanted.children[i];
    const std::optional<std::size_t> source = lookup ? lookup->find(child.name) : i;
    if (!source && !rules.widens()) {
      require_may_be_absent(stored, wanted, child, path);
    }
    if (!source || (path.parent == nullptr && is_blank(stored, *source, child, rules))) {
      plan.children.push_back({.step = Step::absent, .wanted = &child});
      continue;
    }
    // Producers disagree on what a map's key and value are called.
    plan.children.push_back(plan_field(stored.children[*source], child, path.child(child.name),
                                       rules, wanted.type == Type::map));
    plan.children.back().source = *source;
  }
}

ReadPlan plan_field(const Field& stored, const Field& wanted, const FieldPath& path, Rules rules,
                    bool by_position) {
  ReadPlan plan{.stored = &stored, .wanted = &wanted};
  if (!rules.strict && stored.type == Type::null && wanted.nullable && !is_union(wanted)) {
    plan.step = Step::absent;
  } else if (!rules.strict && stored.type == Type::dictionary && wanted.type != Type::dictionary) {
    plan.step = Step::look_up;
    plan.children.push_back(plan_field(stored.children[0], wanted, path, rules));
  } else if (can_be_coded(stored, wanted)) {
    plan.step = Step::as_dictionary;
  } else if (own_types_agree(stored, wanted, rules.strict)) {
    rules.strict |= !stored.record_name.empty() && !wanted.record_name.empty();
    plan_children(plan, path, rules, by_position);
  } else if (rules.widens() && can_convert(stored, wanted)) {
    plan.step = Step::convert;
    plan_children(plan, path, rules, by_position);
  } else {
    fail_to_match(stored, wanted, path);
  }
  return plan;
}

ReadPlan through_child(const Field& stored, std::size_t source, ReadPlan child) {
  ReadPlan plan{.step = Step::only_child, .stored = &stored, .wanted = child.wanted};
  child.source = source;
  plan.children.push_back(std::move(child));
  return plan;
}

// The alternative that all of the records have.
std::size_t sole_alternative(const Schema& stored, const std::vector<std::size_t>& live,
                             std::string_view wanted) {
  if (live.size() == 1) {
    return live[0];
  }
  std::string names;
  for (const std::size_t index : live) {
    names += message(names.empty() ? "" : ", ", stored.children[index].name);
  }
  fail(ErrorCode::type_mismatch, "the records are of mixed types (", names, "), so they have no ",
       wanted, "; read them as a variant, or as the one column 'value'");
}

bool names_a_field_of_sole_alternative(const Schema& stored, const std::vector<std::size_t>& live,
                                       std::string_view name) {
  return live.size() == 1 && is_table(stored.children[live[0]]) &&
         has_child(stored.children[live[0]], name);
}

// Whether `wanted` selects from the table_schema() of records that are not a table themselves.
bool wants_value_column(const Schema& stored, const std::vector<std::size_t>& live,
                        const Schema& wanted) {
  if (!is_table(wanted) || !wanted.record_name.empty()) {
    return false;
  }
  return std::ranges::all_of(wanted.children, [&](const Field& column) {
    return !is_table(stored) && column.name == kValue &&
           (is_union(column) || !names_a_field_of_sole_alternative(stored, live, kValue));
  });
}

ReadPlan plan_into_alternative(const Schema& stored, const Schema& wanted) {
  std::vector<ReadPlan> matches;
  for (std::size_t i = 0; i < wanted.children.size(); ++i) {
    const Field& alternative = wanted.children[i];
    const bool named_alike =
        !stored.record_name.empty() && stored.record_name == alternative.record_name;
    try {
      ReadPlan plan{
          .step = Step::into_alternative, .stored = &stored, .wanted = &wanted, .index = i};
      plan.children.push_back(plan_records(stored, {}, alternative));
      if (named_alike) {
        return plan;
      }
      matches.push_back(std::move(plan));
    } catch (const Error&) {
      if (named_alike) {
        throw;
      }
    }
  }
  if (matches.size() != 1) {
    fail(ErrorCode::type_mismatch, "the records are stored as ", brief_type_text(stored),
         ", which ", matches.empty() ? "is no" : "could be more than one", " alternative of ",
         brief_type_text(wanted));
  }
  return std::move(matches[0]);
}

ReadPlan plan_root(const Schema& stored, const std::vector<std::size_t>& live, const Schema& wanted,
                   Rules rules) {
  if (wants_value_column(stored, live, wanted)) {
    ReadPlan plan{.step = Step::into_record, .stored = &stored, .wanted = &wanted};
    for (const Field& column : wanted.children) {
      plan.children.push_back(plan_root(stored, live, column, rules));
    }
    return plan;
  }
  if (is_union(stored) && !is_union(wanted)) {
    if (live.empty()) {  // no rows, so no type to disagree with
      return {.step = Step::absent, .wanted = &wanted};
    }
    const std::size_t index = sole_alternative(stored, live, "one type " + brief_type_text(wanted));
    const Field& alternative = stored.children[index];
    return through_child(stored, index,
                         is_union(alternative) ? plan_field(alternative, wanted, {}, {})
                                               : plan_records(alternative, {}, wanted));
  }
  // A table of one column reads as plain values. A narrower one may lack it.
  if (rules.widens() && is_table(stored) && wanted.type != Type::record &&
      (stored.children.empty() ||
       (stored.children.size() == 1 && is_blank(stored, 0, wanted, rules)))) {
    return {.step = Step::absent, .wanted = &wanted};
  }
  if (is_table(stored) && stored.record_name.empty() && stored.children.size() == 1) {
    const Field& column = stored.children[0];
    const bool wants_record = wanted.type == Type::record;
    if (is_union(wanted) ? is_union(column)
                         : !wants_record || (wanted.nullable && column.name == kValue)) {
      return through_child(stored, 0,
                           plan_field(column, wanted, FieldPath().child(column.name), rules));
    }
  }
  if (!is_union(stored) && is_union(wanted)) {
    return plan_into_alternative(stored, wanted);
  }

  ReadPlan plan = plan_field(stored, wanted, {}, rules);
  for (const std::size_t index : live) {
    if (!has_child(wanted, stored.children[index].name)) {
      fail(ErrorCode::type_mismatch, "some records are ", brief_type_text(stored.children[index]),
           ", which is no alternative of ", brief_type_text(wanted));
    }
  }
  return plan;
}

// `positions` lead from `stored` down through records.
NamedColumn plan_field_at(const Field& stored, std::span<const std::size_t> positions,
                          Dictionaries dictionaries) {
  if (positions.empty()) {
    const Field& wanted = dictionaries == Dictionaries::kept ? stored : value_field(stored);
    return {&stored, plan_field(stored, wanted, {}, {})};
  }
  NamedColumn column =
      plan_field_at(stored.children[positions[0]], positions.subspan(1), dictionaries);
  return {column.field, through_child(stored, positions[0], std::move(column.plan))};
}

}  // namespace

ReadPlan plan_as_stored(const Field& stored) {
  return plan_field(stored, stored, {}, {.strict = true});
}

ReadPlan plan_records(const Schema& stored, const std::vector<std::size_t>& live,
                      const Schema& wanted, const std::vector<bool>* blank) {
  return plan_root(stored, live, wanted, {.blank = blank});
}

NamedColumn plan_column(ColumnLookup& table, std::string_view name, Dictionaries dictionaries) {
  return plan_field_at(table.table(), table.positions(name), dictionaries);
}

NamedColumn plan_column(const Schema& stored, const std::vector<std::size_t>& live,
                        std::string_view name, Dictionaries dictionaries) {
  if (is_table(stored)) {
    ColumnLookup columns(stored);
    return plan_column(columns, name, dictionaries);
  }
  const std::string shown = dotted_name(name);
  if (!live.empty() &&
      (shown != kValue || names_a_field_of_sole_alternative(stored, live, kValue))) {
    const std::size_t index = sole_alternative(stored, live, message("column '", shown, "'"));
    NamedColumn column = plan_column(stored.children[index], {}, name, dictionaries);
    return {column.field, through_child(stored, index, std::move(column.plan))};
  }
  const std::vector<std::size_t> positions = ColumnLookup(stored).positions(name);
  return plan_field_at(stored, std::span(positions).subspan(1), dictionaries);
}

}  // namespace colstash::detail
