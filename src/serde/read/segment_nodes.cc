#include "serde/read/segment_nodes.h"

#include <utility>

#include "serde/read/needed_parts.h"

namespace colstash::detail {
namespace {

// Readers of a block that has passed this go by its outlines, and never look at sizes.
void check_outline(const Outline& outline, const Node& node) {
  require_sound(outline.nulls() <= node.rows, "a column has more nulls than rows");
  const std::vector<Node> children = node.read_children();
  if (const std::optional<Part>& part = outline.part()) {
    require_sound(part->size == node.size - node.children.size() && outline.nulls() == node.nulls &&
                      outline.child_count() == children.size() &&
                      (children.empty() || outline.rows() == node.rows),
                  "a column disagrees with its chunk's summary");
  }
  require_sound(outline.child_count() <= children.size(), "a chunk's summary has too many columns");
  for (std::size_t index = 0; index < outline.child_count(); ++index) {
    check_outline(outline.child(index), children[index]);
  }
}

}  // namespace

SegmentNodes::SegmentNodes(const BlockData& data, SegmentLoader& loader, const SegmentEntry& entry,
                           const Field& stored, std::optional<Outline> outline, Checks checks,
                           Reservation* scratch)
    : data_(data),
      loader_(loader),
      entry_(entry),
      stored_(stored),
      outline_(std::move(outline)),
      checks_(checks),
      scratch_(scratch),
      whole_(data.find(entry.whole())),
      in_place_(whole_ != nullptr) {
  if (has_parts() && checks != Checks::everything) {
    return;
  }
  if (checks == Checks::everything && in_place_) {
    for (const Part& part : data.footer().parts(entry)) {
      check_part(part, whole_ + (part.offset - entry.offset));
    }
  }
  const Node root = whole_root();
  if (checks == Checks::everything && has_parts()) {
    check_part(entry.whole(), whole_);
  }
  if (checks != Checks::none) {
    check_whole(root);
  }
  used_bytes_ = has_parts() ? 0 : entry.size;
}

SegmentNodes::~SegmentNodes() {
  data_.note_use(used_bytes_);
}

void SegmentNodes::check_whole(const Node& root) const {
  require_sound(root.size == entry_.size && root.rows == entry_.rows &&
                    check_tree(root) == entry_.decoded_bytes,
                "its size disagrees with the directory");
  if (outline_) {
    check_outline(*outline_, root);
  }
}

void SegmentNodes::prepare(const ReadPlan& plan) {
  if (whole_ == nullptr) {
    load(needed_parts(plan, outline_.value()));
  }
}

Node SegmentNodes::whole_root() {
  if (whole_ == nullptr) {
    whole_ = loader_.load(entry_, buffers_.emplace_back(scratch_)).data();
  }
  ByteReader reader({whole_, entry_.size});
  return Node::read(reader, stored_);
}

void SegmentNodes::load(std::vector<Part> parts) {
  std::erase_if(parts, [&](const Part& part) { return loaded_.contains(part.offset); });
  const std::vector<const std::byte*> places = loader_.load(parts, buffers_.emplace_back(scratch_));
  if (loaded_.empty()) {
    loaded_.reserve(parts.size());
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    loaded_.emplace(parts[i].offset, Bytes(places[i], parts[i].size));
  }
}

Bytes SegmentNodes::bytes_of(const Part& part) {
  if (whole_ != nullptr) {
    return {whole_ + (part.offset - entry_.offset), part.size};
  }
  auto found = loaded_.find(part.offset);
  if (found == loaded_.end()) {
    load({part});
    found = loaded_.find(part.offset);
  }
  return found->second;
}

Node SegmentNodes::root() {
  if (!has_parts()) {
    return whole_root();
  }
  Node node = node_at(*outline_, stored_);
  require_sound(node.rows == entry_.rows, "its size disagrees with the directory");
  return node;
}

Node SegmentNodes::node_at(const Outline& outline, const Field& stored) {
  const Part& part = outline.part().value();
  Node node = is_only_header(outline, stored) ? Node{.field = &stored, .rows = outline.rows()}
                                              : Node::read_part(bytes_of(part), stored);
  node.outline = outline;
  // A block in memory is quicker to read for counting a filter's column twice.
  if ((!in_place_ || checks_ != Checks::none) && !counted_.insert(&stored).second) {
    return node;
  }
  used_bytes_ += part.size;
  if (checks_ == Checks::what_is_read) {
    decoded_bytes_ += checked_decoded_bytes(node);
    require_sound(decoded_bytes_ <= entry_.decoded_bytes, "its size disagrees with the directory");
  }
  return node;
}

RecordFields* SegmentNodes::fields_of(const Node& record) {
  std::unique_ptr<Children>& fields = records_[record.field];
  if (!fields) {
    fields = std::make_unique<Children>(*this, record);
  }
  return fields.get();
}

SegmentNodes::Children::Children(SegmentNodes& segment, const Node& parent)
    : segment_(segment), parent_(parent), size_(parent.child_count()), rest_(parent.children) {}

Node SegmentNodes::Children::at(std::size_t index) {
  if (lasting_ == nullptr && parent_.field->type == Type::record) {
    lasting_ = segment_.fields_of(parent_);
  }
  Node child = find(index);
  child.record = lasting_;
  child.sources = sources_;
  return child;
}

Node SegmentNodes::Children::find(std::size_t index) {
  require_sound(index < size_, "a chunk lacks the type of its records");
  const Field& stored = parent_.field->children[index];
  if (parent_.outline) {
    Node child = segment_.node_at(parent_.outline->child(index), stored);
    check_child_rows(parent_, child);
    return child;
  }
  while (found_.size() <= index) {
    found_.push_back(take_node(rest_));
  }
  ByteReader reader(found_[index]);
  return Node::read(reader, stored);
}

}  // namespace colstash::detail
