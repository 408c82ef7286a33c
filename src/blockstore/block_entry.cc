#include "blockstore/block_entry.h"

namespace colstash::detail {

std::uint64_t BlockEntry::size() const {
  if (data) {
    return bytes;
  }
  return file ? file->size() : 0;
}

BlockInfo BlockEntry::info() const {
  Location location = Location::absent;
  if (present()) {
    location = data ? Location::memory : Location::disk;
  }
  return {.id = id(),
          .level = level,
          .location = location,
          .rows = rows,
          .bytes = size(),
          .pins = pins};
}

std::string block_name(const BlockId& id) {
  return "block " + id.to_string();
}

}  // namespace colstash::detail
