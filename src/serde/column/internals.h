// How colstash's own layers reach the private parts of the public classes.
#pragma once

#include <utility>

namespace colstash::detail {

/// A friend of each class that users are given, but never make.
struct Internals {
  template <class Handle, class... Parts>
  static Handle make(Parts&&... parts) {
    return Handle(std::forward<Parts>(parts)...);
  }

  static const auto& core(const auto& handle) { return handle.core_; }
  static const auto& state(const auto& handle) { return handle.state_; }
  static auto& chosen(auto& dataset) { return dataset.chosen_; }
  static auto first_chunk(const auto& block) { return block.begin_chunk_; }
};

}  // namespace colstash::detail
