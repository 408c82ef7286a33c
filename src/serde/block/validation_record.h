// What has been validated of a file from outside, so that later passes need only its checksums.
#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "serde/format/footer.h"

namespace colstash::detail {

/// Shared by the openings of one block. Every method may be called from any thread.
class ValidationRecord {
 public:
  explicit ValidationRecord(std::uint64_t footer_checksum) : footer_checksum_(footer_checksum) {}

  bool is_about(const Footer& footer) const { return footer.checksum() == footer_checksum_; }
  /// Checks that footer's structure, the first time. Throws as check_footer_structure() does.
  void check_footer(const Footer& footer);

  /// Whether the stream of values in the part has been validated.
  bool has(const Part& part) const;
  /// Does nothing once the record is full.
  void add(const Part& part);

 private:
  struct Range {
    std::uint64_t begin;
    std::uint64_t end;
  };

  const std::uint64_t footer_checksum_;
  mutable std::mutex mutex_;  // guards the rest
  bool footer_checked_ = false;
  std::vector<Range> ranges_;  // in order, and apart
};

}  // namespace colstash::detail
