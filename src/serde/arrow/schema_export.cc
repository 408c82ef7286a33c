// Fields as Arrow schemas.
#include <memory>
#include <string>

#include "colstash/arrow.h"
#include "serde/arrow/formats.h"
#include "serde/arrow/metadata.h"
#include "serde/arrow/node.h"

namespace colstash {
namespace detail {
namespace {

struct SchemaNode final : Node<ArrowSchema> {
  std::string format;
  std::string name;
  std::string metadata;
};

/// What describes a place for values rather than their type.
struct Label {
  std::string name;
  bool nullable = false;
  Metadata metadata{};
};

OwnedArrowSchema publish_schema(std::unique_ptr<SchemaNode> node, Label label, std::int64_t flags) {
  node->name = std::move(label.name);
  node->metadata = encode_metadata(label.metadata);
  ArrowSchema schema{};
  schema.format = node->format.c_str();
  schema.name = node->name.c_str();
  schema.metadata = node->metadata.empty() ? nullptr : node->metadata.data();
  schema.flags = flags | (label.nullable ? ARROW_FLAG_NULLABLE : 0);
  return publish<ArrowSchema>(schema, std::move(node));
}

OwnedArrowSchema export_field(const Field& field);

OwnedArrowSchema export_type(const Field& field, Label label) {
  auto node = std::make_unique<SchemaNode>();
  node->format = arrow_format(field);
  if (!field.record_name.empty()) {
    label.metadata.emplace_back(kRecordNameKey, field.record_name);
  }
  std::int64_t order_flag = ARROW_FLAG_MAP_KEYS_SORTED;
  if (field.type == Type::dictionary) {
    node->dictionary = export_field(field.children.front());
    order_flag = ARROW_FLAG_DICTIONARY_ORDERED;
  } else {
    for (const Field& child : field.children) {
      node->children.push_back(export_field(child));
    }
  }
  return publish_schema(std::move(node), std::move(label), field.ordered ? order_flag : 0);
}

OwnedArrowSchema export_runs(const Field& field, Type end_type) {
  Label outer{field.name, field.nullable};
  Label values{"values", true};
  for (const auto& [key, value] : field.metadata) {
    if (key.starts_with(kRunValuesPrefix)) {
      values.metadata.emplace_back(key.substr(kRunValuesPrefix.size()), value);
    } else {
      outer.metadata.emplace_back(key, value);
    }
  }
  auto node = std::make_unique<SchemaNode>();
  node->format = kRunEndFormat;
  node->children.push_back(export_type({.type = end_type}, {"run_ends"}));
  node->children.push_back(export_type(field, std::move(values)));
  return publish_schema(std::move(node), std::move(outer), 0);
}

OwnedArrowSchema export_field(const Field& field) {
  if (field.run_end_type) {
    return export_runs(field, *field.run_end_type);
  }
  return export_type(field, {field.name, field.nullable, field.metadata});
}

}  // namespace
}  // namespace detail

OwnedArrowSchema export_schema(const Schema& schema) {
  check_schema(schema);
  return is_table(schema) ? detail::export_field(schema)
                          : detail::export_field(table_schema(schema));
}

}  // namespace colstash
