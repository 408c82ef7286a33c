// Strings in memory: a list that owns them, and the ways to copy them out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "serde/encodings/strings.h"

namespace colstash::detail::strings {

struct LengthRange {
  std::uint32_t shortest;
  std::uint32_t longest;
};

LengthRange length_range(const Strings& strings);

// These append as StringDecoder::read() does.

void append_range(const Strings& strings, std::size_t begin, std::size_t count, std::uint32_t* ends,
                  Buffer& bytes);

/// The indices may come in any order, and repeat. Index is std::uint16_t or std::uint32_t.
template <class Index>
void append_selected(const Strings& strings, std::span<const Index> indices, std::uint32_t* ends,
                     Buffer& bytes);

/// The same, and quicker if few are left out.
void append_ascending(const Strings& strings, Positions positions, std::uint32_t* ends,
                      Buffer& bytes);

void append_repeated(std::string_view value, std::size_t count, std::uint32_t* ends, Buffer& bytes);

/// Writes the ends of `count` strings, given their `count` + 1 offsets, as if they began at `base`.
void rebase_ends(const std::uint32_t* offsets, std::size_t count, std::size_t base,
                 std::uint32_t* ends);

/// The same for strings that are each `length` bytes long.
void write_even_ends(std::size_t length, std::size_t count, std::size_t base, std::uint32_t* ends);

class StringList {
 public:
  explicit StringList(Reservation* scratch) : offsets_(scratch), bytes_(scratch) {}

  std::size_t count() const {
    return offsets_.empty() ? 0 : offsets_.view<std::uint32_t>().size() - 1;
  }
  /// Valid until the list changes. The list must not be empty.
  Strings view() const { return {offsets_.data<std::uint32_t>(), bytes_.data<char>(), count()}; }

  void clear() {
    offsets_.clear();
    bytes_.clear();
  }
  /// Adds `count` strings: the caller writes their ends to the result, and appends to bytes().
  std::uint32_t* extend(std::size_t count) {
    if (offsets_.empty()) {
      offsets_.reserve((count + 1) * sizeof(std::uint32_t));
      offsets_.push(std::uint32_t{0});
      bytes_.reserve(0);
    }
    return offsets_.extend<std::uint32_t>(count);
  }
  Buffer& bytes() { return bytes_; }

  void push(std::string_view value) {
    std::uint32_t* end = extend(1);
    bytes_.append(value.data(), value.size());
    *end = static_cast<std::uint32_t>(bytes_.size());
  }
  /// Replaces the contents with a range of a stream.
  Strings read(StringDecoder& decoder, std::size_t begin, std::size_t count) {
    clear();
    decoder.read(begin, count, extend(count), bytes_);
    return view();
  }
  /// Replaces the contents with some of `strings`.
  Strings select(const Strings& strings, std::span<const std::uint32_t> indices) {
    clear();
    append_selected(strings, indices, extend(indices.size()), bytes_);
    return view();
  }

 private:
  Buffer offsets_;
  Buffer bytes_;
};

}  // namespace colstash::detail::strings
