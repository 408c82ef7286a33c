#include "serde/block/segment_loader.h"

#include <algorithm>
#include <cstring>

namespace colstash::detail {

Bytes SegmentLoader::load(const SegmentEntry& segment, Buffer& spare) {
  if (const std::byte* found = data_.find(segment.whole())) {
    return {found, segment.size};
  }
  const std::vector<Part> parts = data_.footer().parts(segment);
  std::byte* const start = spare.renew(segment.size);
  const auto place_of = [&](const Part& part) { return start + (part.offset - segment.offset); };
  const auto is_in_memory = [&](const Part& part) { return data_.find(part) != nullptr; };
  for (auto next = parts.begin(); next != parts.end();) {
    if (const std::byte* found = data_.find(*next)) {
      std::memcpy(place_of(*next), found, next->size);
      ++next;
    } else {
      const auto end = std::find_if(next + 1, parts.end(), is_in_memory);
      read({next, end}, place_of(*next));
      next = end;
    }
  }
  return spare.view();
}

std::vector<const std::byte*> SegmentLoader::load(std::span<const Part> parts, Buffer& spare) {
  std::vector<const std::byte*> places;
  places.reserve(parts.size());
  std::vector<Part> missing;
  for (const Part& part : parts) {
    if (places.emplace_back(data_.find(part)) == nullptr) {
      missing.push_back(part);
    }
  }
  if (missing.empty()) {
    return places;
  }
  std::byte* next = spare.renew(total_size(missing));
  read(missing, next);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (places[i] == nullptr) {
      places[i] = next;
      next += parts[i].size;
    }
  }
  return places;
}

void SegmentLoader::will_load(std::vector<Part> parts) {
  std::erase_if(parts, [&](const Part& part) { return data_.find(part) != nullptr; });
  if (!parts.empty()) {
    file().will_read(parts);
    announced_.insert(parts.back().end());
  }
}

// Several parts may take several reads, so the file hears of them all first.
void SegmentLoader::read(std::span<const Part> parts, std::byte* out) {
  if (announced_.erase(parts.back().end()) == 0 && parts.size() > 1) {
    file().will_read(parts);
  }
  file().read(parts, out);
}

PartSource& SegmentLoader::file() {
  if (!file_) {
    file_ = data_.open_parts();
  }
  return *file_;
}

}  // namespace colstash::detail
