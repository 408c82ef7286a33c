#include "serde/write/chunk_sizing.h"

#include <algorithm>

#include "colstash/error.h"
#include "serde/format/footer.h"
#include "serde/predict/predictor.h"

namespace colstash::detail {
namespace {

constexpr std::uint64_t kKiB = 1024;
constexpr std::uint64_t kMiB = 1024 * kKiB;
// Each column of each chunk pays about 60 bytes for its headers and its outline. So that those stay
// a small share, a wide table's chunks may take more of a small budget, to give each this many.
constexpr std::uint64_t kBytesPerField = 4 * kKiB;
// Encoding needs about this many bytes of output and scratch for each byte staged.
constexpr std::uint64_t kScratchPerByte = 2;
// Or, if that is more: the output, this many for each byte of the largest column of strings, and
// the tables of the string encoders.
constexpr std::uint64_t kScratchPerStringByte = 2;
constexpr std::uint64_t kStringTables = 48 * kKiB;

std::uint64_t count_fields(const Field& field) {
  std::uint64_t fields = 1;
  for (const Field& child : field.children) {
    fields += count_fields(child);
  }
  return fields;
}

std::uint64_t largest_strings(const Column& column) {
  std::uint64_t largest = column.layout() == Layout::bytes ? column.bytes() : 0;
  for (const Column& child : column.children()) {
    largest = std::max(largest, largest_strings(child));
  }
  return largest;
}

}  // namespace

ChunkSizing::ChunkSizing(const Schema& schema, ChunkLimits limits)
    : limits_(limits), fields_(count_fields(schema)) {
  if (limits.rows == 0 || limits.rows > kMaxChunkRows || limits.bytes > kLargest) {
    fail(ErrorCode::invalid_argument, "a chunk must be limited to between 1 and ", kMaxChunkRows,
         " rows, and to at most ", kLargest, " bytes");
  }
}

// Wide schemas get larger chunks, or a column's overhead would outweigh its values.
std::uint64_t ChunkSizing::smallest() const {
  return std::clamp(fields_ * 256, 16 * kKiB, kLargest);
}

std::uint64_t ChunkSizing::target(const Memory& memory) const {
  if (limits_.bytes != 0) {
    return limits_.bytes;
  }
  std::uint64_t largest = std::clamp(fields_ * 8 * kKiB, 8 * kMiB, kLargest);
  if (!shrinks_) {
    largest = std::clamp(fields_ * 64 * kKiB, 1 * kMiB, largest);
  }
  if (!memory.manager) {
    return largest;
  }
  const std::uint64_t limit = memory.manager->limit();
  return std::clamp(std::max(limit / 32, for_width(limit)), smallest(), largest);
}

void ChunkSizing::adapt(std::uint64_t staged, std::uint64_t encoded) {
  shrinks_ = encoded < staged - staged / 16;
}

std::uint64_t ChunkSizing::for_width(std::uint64_t limit) const {
  return std::min(fields_ * kBytesPerField, limit / 4);
}

// A few rows do not need room for the tables, which would evict far more than they come to.
std::uint64_t scratch_to_encode(const Column& staged, std::size_t rows) {
  const std::uint64_t bytes = staged.bytes();
  const std::uint64_t strings = largest_strings(staged);
  const std::uint64_t for_strings =
      bytes + kScratchPerStringByte * strings + std::min(kStringTables, 3 * strings);
  const bool predicts = staged.children().size() > 1 && rows >= predict::kFewestRows;
  const std::uint64_t for_predictions = predicts ? bytes + predict::kScratchPerRow * rows : 0;
  return std::max({kScratchPerByte * bytes, for_strings, for_predictions});
}

}  // namespace colstash::detail
