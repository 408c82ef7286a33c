// Room for a batch of the numbers of each field of a pattern.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "serde/encodings/strings/pattern.h"

namespace colstash::detail::strings {

/// Buffer::kPadding spare bytes follow each field's numbers.
class FieldBatch {
 public:
  explicit FieldBatch(Reservation* scratch) : storage_(scratch) {}

  /// Makes room for `count` numbers of each field.
  void allocate(const Pattern& pattern, std::size_t count) {
    const auto room = [&](const PatternField& field) {
      return (count + count % 2) * field.type().width + Buffer::kPadding;
    };
    std::size_t size = 0;
    for (const PatternField& field : pattern.fields) {
      size += room(field);
    }
    std::byte* next = storage_.renew<std::byte>(size);
    for (std::size_t index = 0; index < pattern.fields.size(); ++index) {
      fields_[index] = std::exchange(next, next + room(pattern.fields[index]));
    }
  }

  /// A field may be pointed elsewhere.
  std::span<std::byte*> fields() { return fields_; }

 private:
  Buffer storage_;
  std::array<std::byte*, Pattern::kMaxFields> fields_{};
};

}  // namespace colstash::detail::strings
