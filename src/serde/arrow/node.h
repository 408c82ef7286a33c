// The memory behind the Arrow structs that colstash exports.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "colstash/arrow.h"

namespace colstash::detail {

/// What one struct's private_data points at. A child has a node of its own, so a consumer can move
/// it out and keep it after releasing its parent.
template <class Struct>
struct Node {
  virtual ~Node() = default;

  std::vector<ArrowOwner<Struct>> children;
  std::vector<Struct*> child_pointers;
  ArrowOwner<Struct> dictionary;
};

/// Completes `value` with the children and dictionary of `node`, and makes it the node's owner.
template <class Struct>
ArrowOwner<Struct> publish(Struct value, std::unique_ptr<Node<Struct>> node) {
  for (ArrowOwner<Struct>& child : node->children) {
    node->child_pointers.push_back(child.get());
  }
  value.n_children = static_cast<std::int64_t>(node->children.size());
  value.children = node->child_pointers.data();
  value.dictionary = node->dictionary ? node->dictionary.get() : nullptr;
  value.private_data = node.release();
  value.release = [](Struct* self) {
    delete static_cast<Node<Struct>*>(self->private_data);
    self->release = nullptr;
  };
  return ArrowOwner<Struct>(&value);
}

/// A schema or array that points at the strings or buffers of `original`, and holds `owner`.
template <class Struct>
ArrowOwner<Struct> share(const Struct& original, const std::shared_ptr<const void>& owner) {
  struct SharingNode final : Node<Struct> {
    std::shared_ptr<const void> owner;
  };
  auto node = std::make_unique<SharingNode>();
  node->owner = owner;
  for (std::int64_t index = 0; index < original.n_children; ++index) {
    node->children.push_back(share(*original.children[index], owner));
  }
  if (original.dictionary != nullptr) {
    node->dictionary = share(*original.dictionary, owner);
  }
  return publish<Struct>(original, std::move(node));
}

}  // namespace colstash::detail
