#include "blockstore/datasets/appended_schema.h"

#include <algorithm>
#include <atomic>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "serde/read/narrow_block.h"
#include "serde/schema/types.h"

namespace colstash::detail {
namespace {

std::unordered_map<std::string_view, const Field*> by_name(const Field& record) {
  std::unordered_map<std::string_view, const Field*> fields;
  for (const Field& child : record.children) {
    fields.emplace(child.name, &child);
  }
  return fields;
}

bool is_signed(Type type) {
  return type == Type::int8 || type == Type::int16 || type == Type::int32 || type == Type::int64;
}

bool differ_beyond_nulls(const Field& first, Field second) {
  second.nullable = first.nullable;
  return first != second;
}

// Of two types with one meaning and no children.
bool holds_plain_values(const Field& wide, const Field& narrow) {
  switch (meaning_of(narrow.type)) {
    case Meaning::floating:
      return true;
    case Meaning::integer:
      return is_signed(wide.type) || !is_signed(narrow.type);
    case Meaning::decimal:
      return wide.precision - wide.scale >= narrow.precision - narrow.scale;
    default:
      return narrow.type == Type::string || narrow.type == Type::binary ||
             (narrow.type == wide.type && narrow.unit == wide.unit && narrow.size == wide.size);
  }
}

bool holds_values(const Field& wide, const Field& narrow) {
  if (narrow.type == Type::null || !differ_beyond_nulls(wide, narrow)) {
    return true;
  }
  if (narrow.type == Type::dictionary && wide.type != Type::dictionary) {
    return holds_values(wide, narrow.children[0]);
  }
  const Meaning meaning = meaning_of(narrow.type);
  if (meaning != meaning_of(wide.type) || layout_of(narrow.type) != layout_of(wide.type)) {
    return false;
  }
  if (narrow.type == Type::record) {
    const auto fields = by_name(wide);
    return std::ranges::all_of(narrow.children, [&](const Field& child) {
      const auto match = fields.find(child.name);
      return match != fields.end() && holds_values(*match->second, child);
    });
  }
  if (layout_of(narrow.type) == Layout::list) {
    const bool holds_lengths =
        narrow.type == wide.type || narrow.type == Type::list || narrow.type == Type::fixed_list;
    return holds_lengths && holds_values(wide.children[0], narrow.children[0]);
  }
  return narrow.children.empty() && holds_plain_values(wide, narrow);
}

bool has_rows(const DatasetRead& read) {
  std::atomic<bool> found = false;
  read.read_metadata([&](const Block& block) { found = found || block.count() != 0; });
  return found;
}

void look_at_next_partition(const DatasetRead& read, ValuedColumns& valued) {
  read.look_at(valued.partitions, Access::copy, read.watch(), [&](const Block& block) {
    const Schema table = table_schema(block.schema());
    const std::vector<bool> blank = blank_columns(data_of(block)->footer(), block.schema());
    for (std::size_t column = 0; column < table.children.size(); ++column) {
      if (!blank[column]) {
        valued.names.insert(table.children[column].name);
      }
    }
  });
  ++valued.partitions;
}

bool has_value(const AppendSide& side, const std::string& column) {
  while (!side.valued.names.contains(column) && side.valued.partitions < side.read.partitions()) {
    look_at_next_partition(side.read, side.valued);
  }
  return side.valued.names.contains(column);
}

// A column with no value takes its type from the other side.
Schema common_table(const AppendSide& old, const Schema& first, const AppendSide& added,
                    const Schema& second) {
  std::vector<bool> blank_in_first(first.children.size());
  std::vector<bool> blank_in_second(second.children.size());
  const auto others = by_name(second);
  for (std::size_t index = 0; index < first.children.size(); ++index) {
    const Field& column = first.children[index];
    const auto other = others.find(column.name);
    if (other == others.end() || !differ_beyond_nulls(column, *other->second)) {
      continue;
    }
    if (has_value(added, column.name)) {
      blank_in_first[index] = column.type == Type::null || !has_value(old, column.name);
    } else {
      blank_in_second[static_cast<std::size_t>(other->second - second.children.data())] = true;
    }
  }
  CommonSchema common;
  common.add(first, 0, blank_in_first);
  common.add(second, 1, blank_in_second);
  return common.schema().value();
}

}  // namespace

Schema appended_schema(const AppendSide& old, const AppendSide& added) {
  if (old.schema.children.empty() && is_table(old.schema) && !has_rows(old.read)) {
    return added.schema;
  }
  if (!is_table(old.schema) && !is_table(added.schema)) {
    CommonSchema common;
    common.add(old.schema, 0);
    common.add(added.schema, 1);
    return common.schema().value();
  }
  Schema first = table_schema(old.schema);
  Schema second = table_schema(added.schema);
  // Records that have no name match those of a class by their fields alone.
  if (first.record_name.empty() || second.record_name.empty()) {
    second.record_name = first.record_name;
  }
  if (first.children == second.children && first.record_name == second.record_name) {
    return first;
  }
  return common_table(old, first, added, second);
}

bool surely_holds(const Schema& wide, const Schema& narrow) {
  return wide == narrow || holds_values(table_schema(wide), table_schema(narrow));
}

}  // namespace colstash::detail
