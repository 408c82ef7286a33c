// The rows of a node or a stream that are wanted.
#pragma once

#include <cstddef>
#include <cstdint>

#include "serde/encodings/numbers.h"

namespace colstash::detail {

/// A range, or a borrowed list in ascending order.
class Rows {
 public:
  Rows() = default;
  Rows(std::size_t begin, std::size_t count) : begin_(begin), count_(count) {}
  explicit Rows(Positions list) : list_(list.data()), count_(list.size()) {}

  bool is_range() const { return list_ == nullptr; }
  bool empty() const { return count_ == 0; }
  std::size_t size() const { return count_; }
  std::size_t operator[](std::size_t i) const { return is_range() ? begin_ + i : list_[i]; }
  Positions list() const { return {list_, count_}; }

  Rows part(std::size_t skipped, std::size_t count) const {
    return is_range() ? Rows(begin_ + skipped, count) : Rows(list().subspan(skipped, count));
  }
  /// Writes the values that a stream has at these positions.
  void fetch(NumberDecoder& stream, void* out) const {
    if (empty()) {
      return;
    }
    if (is_range()) {
      stream.read(begin_, count_, out);
    } else {
      stream.gather(list(), out);
    }
  }

 private:
  const std::uint32_t* list_ = nullptr;
  std::size_t begin_ = 0;
  std::size_t count_ = 0;
};

}  // namespace colstash::detail
