#include "serde/read/narrow_block.h"

#include "serde/block/block_data.h"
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
  if (filter.empty() || !(is_table(stored) || stored.type == Type::null)) {
    return {block, filter};
  }
  const std::vector<bool> blank = blank_columns(data_of(block)->footer(), stored);
  const FieldLookup columns(stored);
  Filter left;
  for (const Condition& condition : filter) {
    const std::optional<std::size_t> column = columns.find(condition.column);
    if (column && !blank[*column]) {
      left.push_back(condition);
    } else if (condition.op != Op::is_null) {
      return {block.slice(0, 0), {}};
    }
  }
  return {block, std::move(left)};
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
