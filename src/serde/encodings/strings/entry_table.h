// Turns a dictionary's codes back into strings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "serde/encodings/strings/list_kernels.h"

namespace colstash::detail::strings {

class EntryTable {
 public:
  /// Borrows the entries. About `rows` codes will be looked up, if all are.
  EntryTable(const Strings& entries, std::size_t rows, Reservation* scratch);

  /// Appends as StringDecoder::read() does. It is quickest if `bytes` already has the room.
  void append(std::span<const std::uint16_t> codes, std::uint32_t* ends, Buffer& bytes);

 private:
  void append_within_room(std::span<const std::uint16_t> codes, std::uint32_t* ends, Buffer& bytes);
  const EntryGroups& groups();

  Strings entries_;
  LengthRange lengths_;
  std::size_t group_size_;  // How many short entries of a small dictionary are copied as one.
  std::optional<EntryGroups> groups_;
  Buffer storage_;  // Of the groups.
};

}  // namespace colstash::detail::strings
