#include "serde/format/node.h"

namespace colstash::detail {
namespace {

Bytes take_stream(ByteReader& reader) {
  const Bytes start = reader.rest();
  read_stream(reader);
  return start.first(start.size() - reader.rest().size());
}

Node read_streams(Bytes bytes, const Field& field) {
  ByteReader body(bytes);
  const auto header = body.read<NodeHeader>();
  const Layout layout = layout_of(field.type);
  require_sound(header.rows <= limits::kValueSize && header.nulls <= header.rows,
                "a column has an impossible number of rows or nulls");
  require_sound(layout != Layout::null || header.nulls == header.rows, "a null column has values");
  require_sound(layout != Layout::alternatives || header.nulls == 0, "a union has a null mask");

  Node node{.field = &field, .size = header.size, .rows = header.rows, .nulls = header.nulls};
  if (node.is_bare()) {
    node.children = body.rest();
    return node;
  }
  if (node.nulls != 0 && node.valid_rows() != 0) {
    node.null_mask = take_stream(body);
  }
  if (layout == Layout::bytes || layout == Layout::alternatives || layout == Layout::dictionary) {
    node.word = body.read<std::uint64_t>();
  }
  if (layout != Layout::record && node.valid_rows() != 0) {
    node.values = take_stream(body);
  }
  node.children = body.rest();
  return node;
}

}  // namespace

Bytes take_node(ByteReader& reader) {
  const auto size = ByteReader(reader).read<std::uint64_t>();
  require_sound(size >= sizeof(NodeHeader) && size % kFormatAlignment == 0,
                "a column has an impossible size");
  return reader.take(size);
}

Node Node::read(ByteReader& reader, const Field& field) {
  return read_streams(take_node(reader), field);
}

Node Node::read_part(Bytes part, const Field& field) {
  Node node = read_streams(part, field);
  require_sound(node.children.empty(), "a column has bytes left over");
  return node;
}

std::size_t Node::child_count() const {
  if (layout_of(field->type) == Layout::alternatives) {
    require_sound(word <= field->children.size(), "a union has more alternatives than its type");
    return word;
  }
  return field->type == Type::dictionary || is_bare() ? 0 : field->children.size();
}

std::vector<Node> Node::read_children() const {
  std::vector<Node> nodes(child_count());
  ByteReader reader(children);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    nodes[i] = read(reader, field->children[i]);
  }
  require_sound(reader.rest().empty(), "a column has bytes left over");
  return nodes;
}

std::uint64_t checked_decoded_bytes(const Node& node) {
  const std::uint64_t text = layout_of(node.field->type) == Layout::bytes ? node.word : 0;
  require_sound(text <= limits::kValueSize, "a column of strings has an impossible size");
  return decoded_bytes(*node.field, node.rows) + text;
}

void check_child_rows(const Node& parent, const Node& child) {
  require_sound(parent.field->type != Type::record || child.rows == parent.rows,
                "the fields of a record differ in length");
}

std::uint64_t check_tree(const Node& node) {
  std::uint64_t bytes = checked_decoded_bytes(node);
  for (const Node& child : node.read_children()) {
    check_child_rows(node, child);
    bytes += check_tree(child);
  }
  return bytes;
}

}  // namespace colstash::detail
