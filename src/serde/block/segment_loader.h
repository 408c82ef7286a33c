// One pass's way to the bytes of a block: in memory where they are there, and else from its file.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <unordered_set>
#include <vector>

#include "serde/block/block_data.h"

namespace colstash::detail {

/// For one thread at a time. It opens the file on first need, and keeps it open.
class SegmentLoader {
 public:
  /// `data` must outlive it.
  explicit SegmentLoader(const BlockData& data) : data_(data) {}

  /// A whole segment, followed by Buffer::kPadding readable bytes: in place, or read into `spare`.
  Bytes load(const SegmentEntry& segment, Buffer& spare);
  /// The same for parts in ascending order. Returns where each of them is.
  std::vector<const std::byte*> load(std::span<const Part> parts, Buffer& spare);

  /// Starts to fetch those of the parts that are not in memory, and does not wait.
  void will_load(std::vector<Part> parts);
  bool has_read_file() const { return file_ != nullptr; }

 private:
  PartSource& file();
  void read(std::span<const Part> parts, std::byte* out);

  const BlockData& data_;
  std::unique_ptr<PartSource> file_;
  std::unordered_set<std::uint64_t> announced_;  // where each list of parts that is on its way ends
};

}  // namespace colstash::detail
