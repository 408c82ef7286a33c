// The values of a stream as one text, in which a separator follows each. A compressor then learns
// where values end along with what they hold, which takes fewer bytes than their lengths would.
#pragma once

#include <cstddef>
#include <optional>

#include "serde/encodings/strings/encoding.h"

namespace colstash::detail::strings {

class Lines {
 public:
  /// None if the text holds every byte.
  static std::optional<Lines> of(const Strings& strings);

  char separator() const { return separator_; }
  std::size_t size() const { return text_size(strings_) + strings_.count; }

  /// The number of separators before `position`.
  std::size_t row_at(std::size_t position) const;
  /// The same, and quicker, if that is known to be `row` or a little more.
  std::size_t row_soon_after(std::size_t row, std::size_t position) const;
  /// May overwrite Buffer::kPadding bytes more.
  void copy(std::size_t from, std::size_t size, char* out) const;

 private:
  Lines(const Strings& strings, char separator) : strings_(strings), separator_(separator) {}

  Strings strings_;
  char separator_;
};

}  // namespace colstash::detail::strings
